import { renderCard } from './blocks.js';
import { ask, button, fill, h, link, toast } from './dom.js';
import { markdown } from './markdown.js';
import { newId, path, post } from './waypoint/client.js';

const endings = { stopped: 'You stopped this reply.', failed: 'This reply failed.', unavailable: 'The assistant is unavailable.' };

// Returns a message's element and a function that redraws it. A card is redrawn
// only when it changes, so that what the user has typed into it stays.
export function messageView(conversationId) {
  const text = h('div', { class: 'prose' }), blocks = h('div', { class: 'stack' }), footer = h('footer', {});
  const element = h('article', {}, text, blocks, footer);
  let drawn = new Map(), last;

  function drawText({ role, content, sources }) {
    fill(text, role === 'user' ? h('p', {}, content) : markdown(content, sources));
  }

  function draw(message) {
    if (last === (last = JSON.stringify(message))) return;
    element.className = `message ${message.role} ${message.status ?? ''}`;
    drawText(message);
    drawn = new Map(message.blocks.map((block) => {
      const key = JSON.stringify(block);
      return [key, drawn.get(key) ?? renderCard(block, conversationId)];
    }));
    placeChildren(blocks, [...drawn.values()]);
    fill(footer, message.status !== 'writing' && tools(conversationId, message));
  }
  return { element, draw, drawText };
}

// Like replaceChildren, but a child that stays where it is keeps its focus.
export function placeChildren(parent, children) {
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
  while (parent.children.length > children.length) parent.lastChild.remove();
}

function tools(conversationId, { id, role, content, status, sources = [], versionIndex = 1, versionCount = 1 }) {
  const command = (name, body) => post(path`/conversations/${conversationId}/messages/${id}/${name}`, { clientReplyId: newId(), ...body });
  const tool = (label, work, attributes) => button(label, work, { class: 'quiet', ...attributes });
  const select = (label, name, index) => tool(label, () => command('select', { index }), { 'aria-label': name, disabled: index < 1 || index > versionCount });
  const edit = async () => {
    const edited = await ask('Edit your message', 'Message', content);
    if (edited) await command('edit', { content: edited });
  };
  const rate = (rating) => command('feedback', { rating }).then(() => toast('Thank you.'));
  return [
    endings[status] && h('span', {}, endings[status]),
    sources.map(({ title, url }, i) => link(url, `[${i + 1}] ${title}`)),
    versionCount > 1 && h('span', {}, select('‹', 'Earlier version', versionIndex - 1), `${versionIndex}/${versionCount}`, select('›', 'Later version', versionIndex + 1)),
    h('span', { class: 'on-hover' }, role === 'user' ? tool('Edit', edit) : content && [
      tool('Try again', () => command('regenerate')), tool('Helpful', () => rate('positive')), tool('Not helpful', () => rate('negative')),
    ]),
  ];
}
