// The open conversation. Reads are the truth; frames only add text early or prompt a read.
import { button, byId, fill, h, reporting, toast } from './dom.js';
import { messageView, placeChildren } from './message.js';
import { refreshPlans } from './plan-card.js';
import { showProducts } from './products.js';
import { follow, get, newId, path, post, reply } from './waypoint/client.js';

const suggestions = ['Take 20% off everything', 'What is running low?', 'Set the price of the mug to 16', 'What can you do?'];
const composer = byId('composer'), transcript = byId('transcript'), picker = byId('conversations');

let current; // null until the first message of a new chat is sent
let unsent; // a message that may or may not have arrived keeps its id

export async function startChat() {
  byId('new-chat').onclick = () => openConversation(null);
  picker.onchange = ({ target }) => openConversation(target.value || null);
  composer.onsubmit = reporting(() => send(composer.elements.text.value));
  composer.elements.text.onkeydown = (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  };
  const listed = await listConversations();
  openConversation((listed.find(({ id }) => id === sessionStorage.conversation) ?? listed[0])?.id);
}

async function listConversations() {
  const listed = (await get('/conversations')).filter(({ mode }) => !mode);
  fill(picker, new Option('New conversation', ''), listed.map(({ id, title }) => new Option(title, id)));
  picker.value = current?.id ?? '';
  return listed;
}

export function openConversation(id) {
  current?.close();
  current = id ? watch(id) : null;
  sessionStorage.conversation = picker.value = id ?? '';
  byId('stop-reply').hidden = true;
  fill(transcript, !id && h('div', { class: 'welcome stack' },
    h('h2', {}, 'What would you like to change?'),
    h('p', { class: 'muted' }, 'You see every change before it happens, and can stop or undo it.'),
    suggestions.map((text) => button(text, () => send(text)))));
  if (id && picker.value !== id) reporting(listConversations)();
}

async function send(content) {
  if (!content.trim()) return;
  if (unsent?.content !== content) unsent = { kind: 'message', content, clientMessageId: newId() };
  const message = unsent;
  if (!current) {
    const title = [...content].slice(0, 60).join('');
    openConversation((await post('/conversations', { title, clientCreationId: message.clientMessageId })).id);
  }
  await post(path`/conversations/${current.id}/messages`, { ...message, clientReplyId: message.clientMessageId });
  unsent = null;
  if (composer.elements.text.value === content) composer.reset();
}

function watch(id) {
  const views = new Map(), streamed = new Map();
  let open = true, reading = false, readAgain = false;
  const withStreamedText = (message) =>
    (message.status === 'writing' && streamed.has(message.id) ? { ...message, content: streamed.get(message.id) } : message);

  function draw({ messages, replyStatus }) {
    const elements = messages.map((message) => {
      if (!views.has(message.id)) views.set(message.id, messageView(id));
      views.get(message.id).draw(withStreamedText(message));
      return views.get(message.id).element;
    });
    if (replyStatus === 'failed' || replyStatus === 'unavailable') elements.push(h('p', { class: 'notice error' }, 'The assistant could not reply.'));
    placeChildren(transcript, elements);
    const writing = messages.findLast(({ status }) => status === 'writing');
    byId('stop-reply').hidden = !writing;
    byId('stop-reply').onclick = reporting(() => reply(id, { kind: 'stop', messageId: writing.id, versionIndex: writing.versionIndex }));
  }

  // At most one read follows the one in progress.
  const read = reporting(async () => {
    if ((readAgain = reading)) return;
    reading = true;
    try {
      const conversation = await get(path`/conversations/${id}`);
      if (open) draw(conversation);
      await Promise.all([refreshPlans(), showProducts()]);
    } finally {
      reading = false;
      if (readAgain && open) read();
    }
  });

  const unfollow = follow(id, (frame) => {
    if (frame.type === 'text.delta') {
      streamed.set(frame.messageId, (streamed.get(frame.messageId) ?? '') + frame.text);
      views.get(frame.messageId)?.drawText({ content: streamed.get(frame.messageId) });
      return;
    }
    if (frame.type === 'message.start') streamed.set(frame.messageId, '');
    if (frame.type === 'problem') toast(frame.problem.detail ?? frame.problem.code);
    read();
  });
  return { id, close: () => { open = false; unfollow(); } };
}
