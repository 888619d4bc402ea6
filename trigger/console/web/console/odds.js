import { h } from '../shared/dom.js';
import { gauge } from './charts.js';
import { sliced, table } from './tables.js';
import { outcomeOf, percent, t } from './text.js';

/** A list whose show() takes the server's chances. */
export const oddsTable = () => sliced(12, (rows) => table([
  [t('Outcome'), outcomeOf, 'text'],
  [t('Chance'), (row) => h('.chance', { title: row.exact }, gauge({ value: Number(row.chance) }), percent(row.chance)), 'number'],
], rows, 'odds'));
