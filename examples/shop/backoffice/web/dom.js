export const byId = (id) => document.getElementById(id);

// Builds an element. Strings among the children become text, never markup.
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element[name] = reporting(value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Wraps an event handler, so that its failure is shown to the user.
export const reporting = (handler) => async (event) => {
  if (event?.type === 'submit') event.preventDefault();
  try {
    await handler(event);
  } catch (error) {
    toast(error.message);
  }
};

let toastTimer;

export function toast(text) {
  const element = fill(byId('toast'), text);
  element.hidePopover();
  element.showPopover(); // again, to come above any open dialog
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), 6000);
}

// A button that cannot be pressed again until its work is done.
export function button(label, onclick, attributes = {}) {
  const element = h('button', { type: 'button', ...attributes, onclick: async ({ detail: clicks }) => {
    if (clicks > 1) return; // the second half of a double click on Stop would land on Keep
    element.disabled = true;
    await Promise.resolve().then(onclick).finally(() => { element.disabled = false; });
  } }, label);
  return element;
}

export const field = (label, attributes) => h('label', {}, label, h('input', attributes));

export function dialog(title, ...content) {
  const close = button('×', () => element.close(), { class: 'quiet', 'aria-label': 'Close' });
  const element = h('dialog', { 'aria-label': title }, h('header', {}, h('h2', {}, title), close), content);
  element.addEventListener('close', () => element.remove());
  document.body.append(element);
  element.showModal();
  element.querySelector('input, textarea')?.focus();
  return element;
}

// Resolves to what the user typed, or to null if they closed the dialog.
export const ask = (title, label, value = '') => new Promise((resolve) => {
  const onsubmit = ({ target }) => {
    resolve(target.elements.answer.value);
    element.close();
  };
  const element = dialog(title, h('form', { class: 'stack', onsubmit },
    field(label, { name: 'answer', value, required: true, autocomplete: 'off' }),
    h('button', { class: 'primary' }, 'OK')));
  element.addEventListener('close', () => resolve(null));
});

export const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value ?? null));

// A link that an assistant wrote may lead to a web page, and never to a script.
export function link(address, ...label) {
  const url = URL.parse(address, location.href);
  return /^https?:$/.test(url?.protocol) ? h('a', { href: url.href, rel: 'noreferrer' }, label) : h('span', {}, label);
}

export const change = (before, after) => h('span', { class: 'values' }, before && [h('del', {}, before), ' → '], after && h('ins', {}, after));
