import { h } from '../shared/dom.js';
import { number, t } from './text.js';
import { button, refill, watched } from './ui.js';

/** A column is [title, cell, class]. On a phone each row becomes a card, unless the table is narrow. */
export const table = (columns, rows, kind = 'stacks') => h('.scroll', h('table', { class: kind },
  h('thead', h('tr', columns.map(([title, , style]) => h('th', { scope: 'col', class: style }, title || h('span.unseen', t('Actions')))))),
  h('tbody', rows.map((row) => h('tr', columns.map(([title, cell, style]) => h('td', { class: style, 'data-label': title }, cell(row))))))));

function pager(text, back, forward) {
  const step = (label, go) => button(label, go || (() => {}), 'small', { 'aria-disabled': !go });
  return (back || forward) && h('nav.pager', { 'aria-label': t('Pages') }, h('span.muted', text), step(t('Previous'), back), step(t('Next'), forward));
}

/**
 * A long list, a page at a time. The element's show(items) replaces the list
 * and keeps the page; reveal(index) turns to an item.
 */
export function sliced(size, draw) {
  const place = h('div');
  let items = [];
  let start = 0;
  const turn = (to) => {
    start = Math.max(0, Math.min(to, items.length - 1));
    start -= start % size;
    const end = Math.min(start + size, items.length);
    return refill(place, draw(items.slice(start, end), start),
      pager(t('{from}–{to} of {count}', { from: number(start + 1), to: number(end), count: number(items.length) }),
        start > 0 && (() => turn(start - size)), end < items.length && (() => turn(end))));
  };
  place.show = (list) => {
    items = list;
    return turn(start);
  };
  place.reveal = turn;
  return place;
}

/**
 * A list that the server pages. load(cursor) gives [items, next cursor]. The
 * element's reload() reads the same page again, and restart() the first.
 */
export async function paged(load, draw, whenEmpty) {
  let cursors = [''];
  let asked = 0;
  let moving = false;
  const place = watched(({ items, next, trail }) => [
    items.length > 0 ? draw(items) : whenEmpty(Boolean(next)),
    pager(t('Page {number}', { number: trail.length }), trail.length > 1 && (() => go(trail.slice(0, -1))), next && (() => go([...trail, next]))),
  ]);
  async function go(trail) {
    const mine = ++asked;
    moving = true;
    try {
      const [items, next] = await load(trail.at(-1));
      if (mine !== asked) return place; // a later request has overtaken this one
      cursors = trail;
      return place.show({ items, next, trail });
    } finally {
      if (mine === asked) moving = false;
    }
  }
  place.reload = () => go(cursors);
  place.poll = () => moving || place.reload();
  place.restart = () => go(['']);
  return place.restart();
}
