// Everything on a page is built here, from elements and text nodes, so that
// nothing a user typed is ever parsed as HTML.

const shown = (children) => children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);

function build(create, selector, children) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag || 'div');
  const props = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...shown(children));
  for (const [name, value] of Object.entries(props)) {
    if (value === null || value === undefined || (value === false && !name.startsWith('aria-'))) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'class') classes.push(...value.split(' '));
    else if (name === 'value' || name === 'checked') element[name] = value;
    // A style attribute would break the content security policy; the object model does not.
    else if (name === 'style') Object.entries(value).forEach(([property, setting]) => element.style.setProperty(property, setting));
    else element.setAttribute(name, value === true && !name.startsWith('aria-') ? '' : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return element;
}

/** h('a.button', {href}, 'Text'): the properties are optional, and null or false children are left out. */
export const h = (selector, ...children) => build((tag) => document.createElement(tag), selector, children);

export const svg = (selector, ...children) => build((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, children);

export function fill(element, ...children) {
  element.replaceChildren(...shown(children));
  return element;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** crypto.randomUUID is missing on plain HTTP. */
export const newID = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** Web storage that a browser may forbid, as it does in some frames. Then it lasts as long as the page. */
export function remembered(storage, key) {
  let kept = null;
  const attempt = (use) => {
    try {
      return use(window[storage]);
    } catch {
      return kept;
    }
  };
  return {
    get: () => attempt((store) => JSON.parse(store.getItem(key))) ?? kept,
    set(value) {
      kept = value;
      attempt((store) => (value === null ? store.removeItem(key) : store.setItem(key, JSON.stringify(value))));
    },
  };
}
