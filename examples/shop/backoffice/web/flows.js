// Saved requests. Running one only makes a proposal.
import { openConversation } from './chat.js';
import { button, dialog, field, fill, h } from './dom.js';
import { markdown } from './markdown.js';
import { productOptions } from './products.js';
import { get, path, post, request } from './waypoint/client.js';

const tabs = { presets: 'All', favourites: 'Favourites', 'most-used': 'Most used', recent: 'Recent' };

export async function openFlows() {
  const content = h('div', { class: 'stack' });

  async function showTab(tab) {
    const flows = await get(path`/flows?tab=${tab}`);
    const star = ({ id, title, favourite }) => button(favourite ? '★' : '☆',
      () => request('PATCH', path`/flows/${id}`, { flowId: id, title, favourite: !favourite }).then(() => showTab(tab)),
      { class: 'quiet star', 'aria-label': `Favourite: ${title}`, 'aria-pressed': String(Boolean(favourite)) });
    fill(content,
      h('div', { class: 'tabs' }, Object.entries(tabs).map(([name, label]) =>
        button(label, () => showTab(name), { class: 'quiet', 'aria-pressed': String(name === tab) }))),
      h('ul', { class: 'flows' }, flows.map((flow) => h('li', {},
        button(flow.title, () => showFlow(flow.id), { class: 'quiet' }),
        flow.runCount > 0 && h('small', { class: 'muted' }, `${flow.runCount}×`), star(flow)))),
      flows.length === 0 && h('p', { class: 'muted' }, 'Nothing here yet.'));
  }

  async function showFlow(id) {
    const { title, kind, body, parameters } = await get(path`/flows/${id}`);
    const onsubmit = async ({ target }) => {
      const values = Object.fromEntries(parameters.map(({ name, type }) => [name, valueOf(target.elements[name], type)]));
      const { conversationId } = await post(path`/flows/${id}/run`, { flowId: id, values });
      element.close();
      openConversation(conversationId);
    };
    fill(content, h('form', { class: 'stack', onsubmit },
      h('h3', {}, title), kind === 'structured' && h('div', { class: 'prose muted' }, markdown(body)), parameters.map(input),
      h('div', { class: 'actions' }, h('button', { class: 'primary' }, 'Run'), button('Back', () => showTab('presets')))));
  }

  await showTab('presets');
  const element = dialog('Flows', content);
}

function input({ name, type, label, required, default: value }) {
  if (name === 'product') return h('label', {}, label, h('select', { name }, productOptions()));
  if (type === 'boolean') return field(label, { name, type: 'checkbox', checked: value });
  return field(label, { name, required, value, type: type === 'number' ? 'number' : 'text', step: 'any' });
}

function valueOf({ value, checked }, type) {
  if (type === 'boolean') return checked;
  if (value === '') return null;
  return type === 'number' ? Number(value) : value;
}
