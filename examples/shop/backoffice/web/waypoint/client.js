// Waypoint's transport: negotiation, requests under the agreement, and the stream.
import { fetchJSON } from '../http.js';

const base = '/waypoint';
const capabilities = ['plans', 'flows', 'widgets', 'step-up', 'scheduled', 'form-fill', 'plan-recovery', 'plan-leave', 'plan-keep', 'reply-stop'];

let agreement;

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

// A template tag that escapes each id put into a path.
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

export async function negotiate() {
  agreement = await fetchJSON('POST', `${base}/negotiate`, { protocol: '1.0', supported: ['1.1', '1.0'], offer: { capabilities } });
}

export async function request(method, route, body) {
  const send = () => fetchJSON(method, base + route, body && { protocol: agreement.protocol, ...body }, { 'Waypoint-Agreement': agreement.agreementId });
  try {
    return await send();
  } catch (error) {
    if (error.code !== 'agreement-expired') throw error;
    await negotiate(); // the host checks the agreement before it does anything, so this is no second effect
    return send();
  }
}

// Heartbeats and intents go without an agreement: a lapsed one must not block a Stop.
export const control = (route, body) => fetchJSON('POST', base + route, body);

export const get = (route) => request('GET', route);
export const post = (route, body = {}) => request('POST', route, body);

export const reply = (conversationId, body) => post(path`/conversations/${conversationId}/replies`, { clientReplyId: newId(), ...body });

// Passes a conversation's frames to onFrame until the returned function is called.
// There is no resume: each connection starts with "stale", which asks for a read.
export function follow(conversationId, onFrame) {
  let source, timer, failures = 0, ended = false;
  const open = () => {
    if (ended) return;
    source = new EventSource(base + path`/conversations/${conversationId}/stream?waypointAgreement=${agreement.agreementId}`);
    source.onmessage = ({ data }) => {
      failures = 0;
      onFrame(JSON.parse(data));
    };
    source.onerror = () => {
      source.close();
      timer = setTimeout(reopen, 250 * 2 ** Math.min(failures++, 4));
    };
  };
  // The read renews an agreement that has lapsed.
  const reopen = () => get(path`/conversations/${conversationId}`).then(open, () => ended || source.onerror());
  open();
  return () => {
    ended = true;
    clearTimeout(timer);
    source.close();
  };
}
