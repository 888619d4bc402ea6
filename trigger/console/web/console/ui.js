import { fill, h } from '../shared/dom.js';
import { icon } from '../shared/icons.js';
import { failureNotice } from './failures.js';
import { t } from './text.js';

export const toasts = h('.toasts', { 'aria-live': 'polite' });

export function toast(text) {
  const notice = h('.notice.good', icon('check'), h('strong', text));
  toasts.append(notice);
  setTimeout(() => notice.remove(), 4000);
}

/** A failure stays until it is dismissed or the page is left. */
export function toastFailure(error) {
  const notice = failureNotice(error, iconButton('cross', t('Dismiss'), () => notice.remove()));
  toasts.append(notice);
}

/** Runs an action once at a time, and shows that it is running. */
export async function busy(control, action, failed = toastFailure) {
  if (control.ariaBusy) return;
  try {
    const running = action();
    if (running instanceof Promise) control.ariaBusy = 'true';
    await running;
  } catch (error) {
    failed(error);
  } finally {
    control.ariaBusy = null;
  }
}

export const button = (content, action, kind = '', props = {}) =>
  h('button.button', { type: 'button', class: kind, onclick: ({ currentTarget }) => busy(currentTarget, action), ...props }, content);

export const iconButton = (name, label, action, props) => button(icon(name), action, 'plain square', { 'aria-label': label, title: label, ...props });

export const linkButton = (content, href, kind = '', props = {}) => h('a.button', { href, class: kind, ...props }, content);

export const badge = (text, tone = '') => h('span.badge', { class: tone }, text);

export const muted = (...content) => h('span.muted', content);

/** Stands in an empty cell. */
export const nothing = () => h('span.muted.nothing', '–');

/** A name with a quieter line under it. */
export const stacked = (main, detail) => h('.stacked', h('span', main), detail && h('small', detail));

export const heading = (title, detail, ...actions) =>
  h('header.heading', h('div', h('h1', { tabindex: -1 }, title), detail && h('p.muted', detail)), h('.actions', actions));

export const card = (title, { detail, actions } = {}, ...content) =>
  h('section.card', title && h('header', h('div', h('h2', title), detail && h('p.muted', detail)), actions && h('.actions', actions)), content);

export const empty = (name, title, detail, action) => h('.empty', icon(name), h('strong', title), detail && h('p', detail), action);

export const notice = (tone, text, ...actions) => h('.notice', { class: tone }, icon(tone === 'good' ? 'check' : 'warning'), h('div', text), actions);

export const skeleton = () => h('.skeleton', { role: 'status', 'aria-label': t('Loading…') }, h('i'), h('i'), h('i'));

export const stats = (...tiles) =>
  h('dl.stats', tiles.filter(Boolean).map(([name, value, detail]) => h('div', h('dt', name), h('dd', h('strong', value), detail && h('small', detail)))));

/** Shows what load gives, once it has, or why it failed with a way to try again. */
export function later(load) {
  const place = h('.later');
  const run = async () => {
    fill(place, skeleton());
    try {
      fill(place, await load());
    } catch (error) {
      fill(place, failureNotice(error, button(t('Try again'), run)));
    }
  };
  run();
  return place;
}

const focusable = 'a[href], button, input, select, textarea, summary, [tabindex]';

/** fill, with the keyboard's focus staying where it was. */
export function refill(element, ...children) {
  const at = [...element.querySelectorAll(focusable)].indexOf(document.activeElement);
  fill(element, children);
  const now = element.querySelectorAll(focusable);
  if (at >= 0) now[Math.min(at, now.length - 1)]?.focus({ preventScroll: true });
  return element;
}

/** A place that is drawn again only when its data has changed, so that a selection or a tooltip survives a poll. */
export function watched(draw, tag = 'div') {
  const place = h(tag);
  let last;
  place.show = (data) => {
    const now = JSON.stringify(data);
    if (now !== last) refill(place, draw(data));
    last = now;
    return place;
  };
  return place;
}

/** One choice out of a few. choices are pairs of value and text. */
export function segmented(label, choices, current, choose) {
  const buttons = choices.map(([value, text]) => button(text, async () => {
    if ((await choose(value)) === false) return;
    buttons.forEach((each, i) => (each.ariaPressed = choices[i][0] === value));
  }, '', { 'aria-pressed': value === current, 'data-choice': value }));
  return h('.segmented', { role: 'group', 'aria-label': label }, buttons);
}

export const select = (choices, props) => h('select', props, choices.map(([value, text]) => h('option', { value }, text)));

let lastID = 0;

export const uniqueID = () => `id${++lastID}`;

export function field(label, control, hint) {
  const id = uniqueID();
  control.id = id;
  control.setAttribute('aria-describedby', `${id}-hint ${id}-problem`);
  return h('.field', h('label', { for: id }, label), control, h('small.problem', { id: `${id}-problem` }), h('small', { id: `${id}-hint` }, hint));
}

export const input = (name, props) => h('input', { name, autocomplete: 'off', spellcheck: 'false', ...props });

/** For whole numbers of any size, which a number input would round. */
export const countInput = (name, props) => input(name, { inputmode: 'numeric', pattern: '\\s*[0-9]+\\s*', title: t('Digits only'), required: true, ...props });

function debounced(action, milliseconds) {
  let timer;
  return (...args) => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds, ...args);
  };
}

export const searchBox = (label, value, search) =>
  h('.search', icon('search'), input('search', { type: 'search', value, placeholder: label, 'aria-label': label, oninput: debounced(({ target }) => search(target.value), 200) }));

export const form = (submit, kind, ...content) => h('form', {
  class: kind,
  onsubmit(event) {
    event.preventDefault();
    busy(event.submitter ?? event.target, () => submit(Object.fromEntries(new FormData(event.target))));
  },
}, content);

export const submitButton = (text, kind = 'primary') => h('button.button', { class: kind }, text);

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
