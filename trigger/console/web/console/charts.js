// Charts are laid out in percent, so they fit any width without being measured.

import { fill, h, svg } from '../shared/dom.js';
import { short } from './text.js';

const pc = (share) => `${100 * share}%`;

/** A round top for an axis of four steps, each a whole number. */
function axisTop(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  return 4 * power * [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].find((step) => Number.isInteger(step * power) && 4 * step * power >= most);
}

export const legend = (...entries) => h('ul.legend', entries.map(([kind, text]) => h('li', h('i', { class: kind }), text)));

export function sparkline(values, label) {
  const most = Math.max(...values, 1);
  const line = values.map((value, i) => `${i},${(23 - (21 * value) / most).toFixed(1)}`).join(' ');
  return svg('svg.sparkline', { viewBox: `0 0 ${values.length - 1} 24`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label, class: values.some(Boolean) ? '' : 'flat' },
    svg('polygon', { points: `0,24 ${line} ${values.length - 1},24` }), svg('polyline', { points: line }));
}

/** A share of a whole. It is decoration: the figures stand beside it. */
export const meter = (share, tone = '') => svg('svg.meter', { class: tone, 'aria-hidden': true },
  svg('rect.track', { width: '100%', height: '100%', rx: 3 }), share > 0 && svg('rect.level', { width: pc(Math.max(share, 0.012)), height: '100%', rx: 3 }));

/** A bar for a value, with a mark for another or a line for its range. All are shares of the width. */
export const gauge = ({ value, mark, low, high }, tone = '') => svg('svg.gauge', { class: tone, 'aria-hidden': true },
  svg('rect.track', { y: 4, width: '100%', height: 10, rx: 3 }),
  value > 0 && svg('rect.level', { y: 4, width: pc(Math.max(value, 0.004)), height: 10, rx: 3 }),
  high !== undefined && svg('line', { x1: pc(low), x2: pc(high), y1: 9, y2: 9 }),
  [mark, low, high].map((at) => at !== undefined && svg('line', { x1: pc(at), x2: pc(at), y1: at === mark ? 0 : 4, y2: at === mark ? 18 : 14 })));

/**
 * Columns over time. A column is {tick, text, value, part}: few have a tick, and
 * part is drawn inside value. Pointing at one, or the arrow keys, read its text out.
 */
export function columns(data, label) {
  const top = axisTop(Math.max(...data.map(({ value }) => value)));
  const width = 1 / data.length;
  const bar = (kind, value, i) => value > 0 &&
    svg('rect', { class: kind, x: pc((i + 0.14) * width), width: pc(0.72 * width), y: pc(1 - value / top), height: pc(value / top), rx: 1.5 });
  const cursor = svg('rect.cursor', { width: 0, height: '100%' });
  const tip = h('.tip', { role: 'status' });
  let at = -1;
  const point = (index) => {
    at = index;
    cursor.setAttribute('x', pc(at * width));
    cursor.setAttribute('width', at < 0 ? 0 : pc(width));
    fill(tip, data[at]?.text);
    tip.style.setProperty('--at', pc((at + 0.5) * width));
  };
  const within = (index) => Math.max(0, Math.min(index, data.length - 1));
  const plot = svg('svg', {
    tabindex: 0, role: 'img', 'aria-label': label,
    onpointermove(event) {
      const box = plot.getBoundingClientRect();
      point(within(Math.floor((event.clientX - box.left) / box.width / width)));
    },
    onkeydown: ({ key }) => ['ArrowLeft', 'ArrowRight'].includes(key) && point(within(at + (key === 'ArrowLeft' ? -1 : 1))),
    onfocus: () => at < 0 && point(data.length - 1),
    onblur: () => point(-1),
    onpointerleave: () => point(-1),
  },
  [0, 1, 2, 3, 4].map((step) => [
    svg('line.rule', { x2: '100%', y1: pc(step / 4), y2: pc(step / 4) }),
    svg('text.level', { x: -8, y: pc(step / 4), dy: 4 }, short(top * (1 - step / 4))),
  ]),
  cursor,
  data.map(({ value, part }, i) => [bar(part === undefined ? 'part' : 'whole', value, i), bar('part', part, i)]),
  data.map(({ tick }, i) => tick && svg('text.tick', { x: pc((i + 0.5) * width), y: '100%', dy: 18 }, tick)));
  return h('.columns', plot, tip);
}
