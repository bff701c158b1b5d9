// The shop's ordinary form. The assistant can draft its values; only Save stores them.
import { button, dialog, fill, h } from './dom.js';
import { fetchJSON } from './http.js';
import { showProducts } from './products.js';
import { newId, path } from './waypoint/client.js';
import { draft } from './waypoint/form-fill.js';

const fields = [
  { name: 'name', label: 'Name', required: true },
  { name: 'description', label: 'Description' },
  { name: 'price', label: 'Price (€)', required: true, type: 'number', min: 0, step: 0.01 },
  { name: 'stock', label: 'Stock', required: true, type: 'number', min: 0 },
  { name: 'notes', label: 'Private notes (no assistant reads or changes these)', humanOnly: true },
];

export async function openProductForm(id) {
  const product = id ? await fetchJSON('GET', path`/api/products/${id}`) : {};
  const subject = { key: newId(), resource: 'products', label: 'Product form', route: '/', state: 'pending' };
  const inputs = fields.map(({ label, humanOnly, ...attributes }) => ({
    name: attributes.name, label, humanOnly, input: h('input', { ...attributes, value: product[attributes.name] }), hint: h('small', {}),
  }));
  const valueOf = ({ type, value }) => (type !== 'number' ? value : value === '' ? null : Number(value));
  const source = h('textarea', { rows: 2, name: 'source', placeholder: 'Linen apron, €24.50, 12 in stock. Stonewashed, with a deep pocket.' });

  async function fillIn() {
    const draftable = inputs.filter(({ humanOnly }) => !humanOnly);
    const values = await draft(subject, source.value, draftable.map(({ name, label, input }) => ({ name, label, tier: 'low', value: valueOf(input) })));
    for (const { name, input, hint } of draftable) {
      const { value, validation } = values[name];
      input.value = value ?? '';
      input.className = validation.status;
      fill(hint, [...validation.messages, validation.guidance ?? ''].join(' ').trim());
    }
  }

  async function onsubmit() {
    const values = Object.fromEntries(inputs.map(({ name, input }) => [name, valueOf(input)]));
    await (id ? fetchJSON('PATCH', path`/api/products/${id}`, values, { 'If-Match': product.etag }) : fetchJSON('POST', '/api/products', values));
    element.close();
    await showProducts();
  }

  const element = dialog(id ? 'Edit product' : 'New product',
    h('div', { class: 'drafting stack' }, h('label', {}, 'Paste a supplier’s note', source), button('Fill in the form', fillIn)),
    h('form', { class: 'stack', onsubmit },
      inputs.map(({ label, input, hint }) => h('label', {}, label, input, hint)),
      h('button', { class: 'primary' }, 'Save')));
}
