import { svg } from './dom.js';

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18';

const strokes = {
  gift: 'M3.5 8h17v4h-17zM5 12v8.5h14V12M12 8v12.5M12 8C10 2 5.5 3.5 6.5 6.5 7 8 9 8 12 8c2-6 6.5-4.5 5.5-1.5C17 8 15 8 12 8',
  lock: 'M5.5 10.5h13v10h-13zM8 10.5V8a4 4 0 0 1 8 0v2.5M12 14.5v2',
  smile: `${ring}M8.5 14.5q3.5 3.5 7 0M9 9.5v1M15 9.5v1`,
  more: 'M5 12h.1M12 12h.1M19 12h.1',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  wheel: `${ring}M12 3v18M4.2 7.5l15.6 9M4.2 16.5l15.6-9`,
  grid: 'M4 4h16v16H4zM9.3 4v16M14.7 4v16M4 9.3h16M4 14.7h16',
  cards: 'M8 7h12v14H8zM4.5 17V3.5H16',
  box: 'm12 3 8.5 4.5v9L12 21l-8.5-4.5v-9zM3.5 7.5 12 12l8.5-4.5M12 12v9',
  send: 'M21 3 3 10.5l7.5 3 3 7.5zM21 3 10.5 13.5',
  shield: 'm12 3 7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6zM8.8 12l2.4 2.4 4-4.4',
  list: 'M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1',
  plus: 'M12 5v14M5 12h14',
  cross: 'm6 6 12 12M18 6 6 18',
  up: 'm6 14 6-6 6 6',
  down: 'm6 10 6 6 6-6',
  warning: 'M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.3 15.3 20 20',
  download: 'M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': true }, svg('path', { d: strokes[name] }));
