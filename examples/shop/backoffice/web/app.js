import { startChat } from './chat.js';
import { byId, reporting } from './dom.js';
import { openFlows } from './flows.js';
import { fetchJSON } from './http.js';
import { openProductForm } from './product-form.js';
import { showProducts } from './products.js';
import { showRequests } from './requests.js';
import { negotiate } from './waypoint/client.js';

async function enter() {
  await showProducts();
  await negotiate();
  await Promise.all([startChat(), showRequests()]);
  byId('sign-in').hidden = true;
  byId('office').hidden = false;
  // Outside agents and timed plans change things while no stream is open on their conversation.
  setInterval(() => document.hidden || Promise.allSettled([showRequests(), showProducts()]), 2000);
}

addEventListener('signed-out', () => {
  if (!byId('office').hidden) location.reload();
  byId('sign-in').hidden = false;
  byId('sign-in').elements.password.focus();
});

addEventListener('hashchange', reporting(async () => {
  const [page, id] = location.hash.slice(1).split('/');
  history.replaceState(null, '', '/');
  if (page === 'edit') await openProductForm(id);
}));

byId('sign-in').onsubmit = reporting(async ({ target }) => {
  await fetchJSON('POST', '/session', { password: target.elements.password.value });
  target.reset();
  await enter();
});
byId('sign-out').onclick = reporting(() => fetchJSON('DELETE', '/session').then(() => location.reload()));
byId('new-product').onclick = reporting(() => openProductForm());
byId('open-flows').onclick = reporting(openFlows);

reporting(() => enter().catch((error) => error.status === 401 || Promise.reject(error)))();
