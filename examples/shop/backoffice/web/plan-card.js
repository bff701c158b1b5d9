// A plan in the transcript: its review, its progress, and the decisions that are open.
import { ask, button, change, fill, h, toast } from './dom.js';
import { fetchJSON } from './http.js';
import { describeValue, productName, showProducts } from './products.js';
import { path, post } from './waypoint/client.js';
import { confirm, readPlan, run, sendIntent } from './waypoint/plans.js';

const cards = new Map();

export function planCard(id, title) {
  if (!cards.has(id)) {
    const body = h('div', { class: 'stack' }), buttons = h('div', { class: 'actions' });
    cards.set(id, { title, body, buttons, element: h('section', { class: 'card plan stack' }, body, buttons) });
  }
  refresh(id).catch((error) => toast(error.message));
  return cards.get(id).element;
}

// A sealed or cancelled plan has nothing more to show.
export const refreshPlans = () => Promise.all([...cards]
  .filter(([, { element, record }]) => element.isConnected && !record?.recovery?.sealed && record?.state !== 'cancelled')
  .map(([id]) => refresh(id)));

async function refresh(id) {
  const record = await readPlan(id);
  // A plan keeps its phase when it is undone: the undo is a plan of its own.
  const undo = record.undoPlanId && await readPlan(record.undoPlanId);
  show(undo?.recovery?.phase === 'completed' ? { ...record, undone: true } : record);
}

function show(record) {
  const card = cards.get(record.id), shown = card.record;
  if (record.recovery?.revision < shown?.recovery?.revision || JSON.stringify(record) === JSON.stringify(shown)) return;
  card.record = record;
  const [tone, status, explanation] = describe(record);
  card.element.dataset.status = status;
  fill(card.body,
    h('header', {}, h('h3', {}, record.confirmation?.heading ?? card.title), h('span', { class: `badge ${tone}` }, status)),
    record.confirmation ? review(record.confirmation) : steps(record),
    h('p', { class: 'muted' }, [progress(record), explanation].filter(Boolean).join(' ')));
  // A button that is replaced under the mouse loses the click, so Stop stays put while steps come in.
  if (!isRunning(record) || !isRunning(shown)) fill(card.buttons, actions(record));
  if (shown && record.outcomes.length > shown.outcomes.length) showProducts();
}

const isRunning = (record) => record?.recovery?.phase === 'forward-active';

const stopped = {
  'connection-lost': 'The page that was running it went away.',
  'step-failed': 'A step failed, so the rest were not sent.',
  'step-up-failed': 'No valid code was given.',
};

const stages = { waiting: ['busy', 'Scheduled'], applying: ['busy', 'Starting'], 'in-force': ['good', 'In force'], restoring: ['busy', 'Ending'], over: ['plain', 'Over'] };

function describe({ state, stage, reason, undone, recovery: view }) {
  if (stage) return stages[stage];
  if (undone) return ['plain', 'Undone'];
  if (view?.sealed) return ['good', 'Kept', 'These changes are final.'];
  if (state === 'awaiting-confirmation') return ['ask', 'Review', reason];
  if (state === 'cancelled') return ['plain', 'Cancelled', reason ?? 'Nothing was changed.'];
  const unknown = view?.unknownCount > 0 && 'The outcome of a step is not known yet.';
  return {
    'forward-active': ['busy', 'Running'],
    completed: ['good', 'Done'],
    readback: ['warn', 'Stopped', [stopped[view?.winner?.cause], unknown || 'Decide what happens next.'].join(' ')],
    'left-known': ['plain', 'Left', 'Left as it stands. You can still undo it, or keep it for good.'],
    'left-unconfirmed': ['warn', 'Left', unknown],
    'left-reopened': ['warn', 'Reopened', 'More is known than when you left this plan.'],
  }[view?.phase] ?? ['plain', state, reason];
}

function progress({ recovery: view }) {
  return view?.steps?.length > 1 && `${view.steps.filter((step) => step.truth === 'done').length} of ${view.steps.length} steps done.`;
}

// The host's own words, exactly as it wrote them.
const review = ({ items, schedule, irreversible, undo, verificationCount }) => [
  h('ul', { class: 'changes' }, items.map(({ label, before, after, note }) =>
    h('li', { class: 'change' }, h('span', {}, label, note && h('small', {}, note)), change(before, after)))),
  schedule && h('p', { class: 'notice info' }, `Starts: ${schedule.startText}`, h('br', {}), `Ends: ${schedule.endText}`),
  verificationCount > 0 && h('p', { class: 'notice info' }, 'You will be asked for a verification code.'),
  h('p', { class: irreversible ? 'notice warning' : 'muted' }, undo),
];

function steps({ plan, outcomes, recovery: view }) {
  const line = (row, before, after, operation) => [
    h('span', {}, row ? productName(row) : 'New product'),
    h('span', {}, Object.keys(after).length === 0 ? change(null, operation.split('.').at(-1)) : Object.keys(after).map((name) =>
      change(row && name in before && describeValue(name, before[name]), describeValue(name, after[name])))),
  ];
  if (plan.kind === 'timed') {
    return h('ul', { class: 'changes' }, Object.entries(plan.values).map(([row, values]) => h('li', { class: 'change' }, line(row, {}, values))));
  }
  const live = view?.phase === 'forward-active';
  const current = view?.steps?.findIndex((step) => step.truth !== 'done');
  return h('ol', { class: 'changes steps' }, plan.steps.map((step, position) => {
    const outcome = outcomes.find(({ stepId }) => stepId === step.id);
    const truth = view?.steps?.[position].truth ?? 'not-done';
    const mark = outcome?.status >= 400 ? 'failed' : live && truth === 'unknown' ? (position === current ? 'sending' : 'waiting') : truth;
    return h('li', { class: `change ${mark}` },
      h('span', { class: 'mark', role: 'img', 'aria-label': mark.replace('-', ' '), title: mark.replace('-', ' ') }),
      line(step.rows[0], step.before ?? {}, step.after ?? {}, step.operation),
      outcome?.reason && h('small', {}, outcome.reason));
  }));
}

const refusals = {
  keepBlockedActive: 'The plan is still running. Stop it first.',
  keepBlockedUnknown: 'A plan cannot be kept while the outcome of a step is unknown.',
  initialTargetSettled: 'Too late: every step had already run.',
  leaveSafetyNeedsReview: 'The plan is stopped. Look at what ran, then decide.',
};

function actions(record) {
  const { id, stage, recovery: view } = record;
  const action = (label, work, style) => button(label, () => work().finally(() => refresh(id)), { class: style });
  const command = (label, name) => action(label, () => post(path`/plans/${id}/${name}`));
  const intent = (label, kind, style) => action(label, async () => {
    const { result, keys } = await sendIntent(record, kind);
    const refusal = refusals[keys[0]] ?? (!['applied', 'already-kept'].includes(result) && 'The plan changed meanwhile. Look at it again.');
    if (refusal) toast(refusal);
  }, style);

  if (record.confirmation) {
    return [
      action(record.confirmation.actionLabel ?? 'Confirm', () => start(record), 'primary'),
      view ? intent('Cancel', 'cancel-initial') : command('Cancel', 'stop'),
    ];
  }
  if (stage === 'waiting') return command('Cancel', 'stop');
  if (stage === 'in-force') return command('End now', 'stop');
  if (!view?.executionId || view.sealed || record.undone) return [];
  if (isRunning(record)) return intent('Stop', 'stop', 'danger');
  const known = view.unknownCount === 0;
  return [
    known && view.phase !== 'left-reopened' && intent('Keep', 'keep', view.phase === 'readback' && 'primary'),
    known && view.steps.some((step) => step.truth === 'done') && command('Undo', 'undo'),
    known && view.steps.some((step) => step.truth === 'not-done') && command('Continue', 'continue'),
    ['readback', 'left-reopened'].includes(view.phase) && intent('Leave', 'leave'),
  ];
}

async function start(record) {
  const acceptance = await confirm(record);
  if (acceptance) await run(record, acceptance, { onRecord: show, askForCode });
}

async function askForCode() {
  await fetchJSON('POST', '/api/codes', {});
  const code = await ask('Verify that it is you', 'The code shown in the shop’s terminal');
  if (code === null) throw new Error('No code was given.');
  return code.trim();
}
