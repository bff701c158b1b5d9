// Plans that outside agents have proposed over MCP or A2A. Once confirmed, the server runs them.
import { button, byId, change, dialog, fill, h, toast } from './dom.js';
import { fetchJSON } from './http.js';
import { describeValue } from './products.js';
import { path } from './waypoint/client.js';

let shown;

export async function showRequests() {
  const { tasks } = await fetchJSON('GET', '/api/owner/tasks?state=working');
  const waiting = tasks.filter(({ preview, decidedBy }) => preview && !decidedBy);
  if (shown === (shown = waiting.map(({ id }) => id).join())) return;
  fill(byId('inbox'), waiting.map((task) => button(`${callerName(task)} proposes a change. Review it →`, () => review(task))));
}

const callerName = ({ caller }) => caller.identity?.name ?? 'An agent';

function review(task) {
  const decide = (verdict, said) => async () => {
    await fetchJSON('POST', path`/api/owner/tasks/${task.id}/${verdict}`, {});
    element.close();
    toast(said);
    await showRequests();
  };
  const element = dialog(`${callerName(task)} proposes`, h('div', { class: 'stack' },
    h('ul', { class: 'changes' }, task.preview.changes.map(({ subject, field, before, after }) => h('li', { class: 'change' },
      h('span', {}, subject, field && `: ${field}`),
      field && change(before !== null && describeValue(field, before), describeValue(field, after))))),
    h('p', { class: 'muted' }, 'The shop runs these steps itself, and tells the agent what became of each.'),
    h('div', { class: 'actions' },
      button('Confirm', decide('approve', 'Confirmed. The shop is running the plan.'), { class: 'primary' }),
      button('Decline', decide('deny', 'Declined. Nothing was changed.')))));
}
