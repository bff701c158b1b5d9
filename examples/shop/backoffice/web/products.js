import { asText, byId, fill, h } from './dom.js';
import { fetchJSON } from './http.js';

const euros = new Intl.NumberFormat('en-IE', { style: 'currency', currency: 'EUR' }).format;

let products = new Map();
let asked = 0, shown = 0;

export const productName = (id) => products.get(id)?.name ?? id;

export const productOptions = () => [...products.values()].filter(({ archived }) => !archived).map(({ id, name }) => h('option', { value: id }, name));

export function describeValue(field, value) {
  if (typeof value === 'number' && field !== 'stock') return euros(value);
  return field === 'stock' ? `${value} in stock` : asText(value);
}

// Draws the table, and lights up each cell that changed since it was last drawn.
export async function showProducts() {
  const turn = ++asked;
  const list = await fetchJSON('GET', '/api/products');
  if (turn < shown || JSON.stringify(list) === JSON.stringify([...products.values()])) return;
  const earlier = products;
  shown = turn;
  products = new Map(list.map((product) => [product.id, product]));

  const row = (product) => {
    const changed = (field) => earlier.size > 0 && earlier.get(product.id)?.[field] !== product[field] ? 'changed' : '';
    const number = (field, content) => h('td', { class: `number ${field} ${changed(field)}` }, content);
    return h('tr', { id: `product-${product.id}`, class: product.archived && 'archived' },
      h('td', { class: changed('name') }, h('a', { href: `#edit/${product.id}` }, product.name),
        product.archived && h('span', { class: 'badge plain' }, 'Archived'), h('small', {}, product.description)),
      number('price', euros(product.price)),
      number('cost', euros(product.cost)),
      number('stock', h('span', { class: product.stock < 10 && 'badge warn' }, product.stock)));
  };
  fill(byId('products'), list.map(row));
  const onSale = list.filter(({ archived }) => !archived);
  fill(byId('totals'), `${onSale.length} on sale · ${euros(onSale.reduce((sum, { price, stock }) => sum + price * stock, 0))} on the shelves`);
}
