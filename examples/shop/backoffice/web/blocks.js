// One function per block type. A type that is not here shows its fallback.
import { asText, button, change, field, h, link } from './dom.js';
import { markdown } from './markdown.js';
import { planCard } from './plan-card.js';
import { reply } from './waypoint/client.js';

// A card is a top-level block with all that is inside it, and takes one answer.
export function renderCard(card, conversationId) {
  const answer = (block, body) => reply(conversationId, { blockId: block.id, ...body });
  const render = (block) => (Object.hasOwn(views, block.type) ? views[block.type](block.body, block) : h('p', {}, block.fallback));
  const form = (block, content, values) => h('form', { onsubmit: ({ target }) => answer(block, { kind: 'form', values: values(new FormData(target)) }) },
    h('fieldset', { class: 'stack', disabled: card.answered }, content, h('button', {}, card.answered ? 'Answered' : 'Continue')));

  const views = {
    markdown: ({ text }) => h('div', { class: 'prose' }, markdown(text)),
    card: ({ title, blocks }) => h('section', { class: 'card stack' }, h('h3', {}, title), blocks.map(render)),
    details: ({ summary, blocks }) => h('details', {}, h('summary', {}, summary), h('div', { class: 'stack' }, blocks.map(render))),
    list: ({ items }) => h('ul', {}, items.map((item) => h('li', {}, item))),
    notice: ({ text, tone = 'info' }) => h('p', { class: `notice ${tone}` }, text),
    diff: ({ before, after }, { fallback }) => h('p', { class: 'change' }, h('span', {}, fallback), change(asText(before), asText(after))),
    'route-link': ({ label, route }) => h('p', {}, link(route, `${label} →`)),
    plan: ({ planId }, { fallback }) => planCard(planId, fallback),
    table: ({ columns, rows }) => h('table', { class: 'data' },
      h('thead', {}, h('tr', {}, columns.map((column) => h('th', {}, column)))),
      h('tbody', {}, rows.map((row) => h('tr', {}, row.map((cell) => h('td', {}, asText(cell))))))),
    buttons: ({ actions }, block) => h('fieldset', { class: 'actions', disabled: card.answered }, actions.map(({ id, label }) =>
      button(label, () => answer(block, { kind: 'action', actionId: id }), { 'aria-pressed': String(card.answer?.actionId === id) }))),
    form: ({ fields }, block) => form(block,
      fields.map(({ name, label, required, value }) => field(label, { name, required, value })),
      (data) => Object.fromEntries([...data].filter(([, value]) => value))),
    choice: ({ mode, options }, block) => form(block,
      mode === 'text' ? field(block.fallback, { name: 'answer', required: true }) : [
        h('legend', {}, block.fallback),
        options.map((option) => h('label', { class: 'option' },
          h('input', { type: mode === 'multi' ? 'checkbox' : 'radio', name: 'answer', value: option, required: mode === 'single' }), option)),
      ],
      (data) => ({ answer: mode === 'multi' ? data.getAll('answer') : data.get('answer') })),
  };
  return render(card);
}
