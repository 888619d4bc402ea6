// How a strategy's state and warnings look, wherever they are shown.

import { h } from '../../shared/dom.js';
import { meter } from '../charts.js';
import { number, t } from '../text.js';
import { badge, muted } from '../ui.js';

export const states = {
  open: [t('Running'), 'good'],
  paused: [t('Paused'), 'warn'],
  draft: [t('Draft'), ''],
  closed: [t('Closed'), ''],
};

export function stateBadge(glance) {
  const ended = glance.warnings.some(({ code }) => code === 'ended');
  const [text, tone] = glance.state !== 'open' ? states[glance.state] : glance.scheduled ? [t('Scheduled'), 'info'] : ended ? [t('Ended'), ''] : states.open;
  return badge(text, `dot ${tone}`);
}

/** By code: the tone, a few words for a list, and a sentence that says what to do. */
const warnings = {
  ended: ['warn', t('Not yet closed'), t('The end date has passed. Close the strategy to release the stock that nobody won.')],
  old_rules: ['bad', t('Publish again'), t('This version draws under rules that have since been corrected. Publish it again; the audit says what changes.')],
  ending_soon: ['info', t('Ends within a day'), t('The strategy ends within 24 hours.')],
  budget_spent: ['bad', t('Budget spent'), t('The budget no longer covers every amount, so some awards are not being given.')],
  budget_low: ['warn', t('Budget low'), t('A tenth of the budget or less is left.')],
  no_codes: ['bad', t('Out of codes'), t('These awards cannot be won until more codes are imported:')],
  sold_out: ['bad', t('Sold out'), t('These awards are sold out:')],
  low_stock: ['warn', t('Low stock'), t('These awards have a tenth of their stock or less:')],
};

export function describeWarning({ code, awards, unit }) {
  const [tone, label, sentence] = warnings[code];
  if (unit) return { tone, sentence, label: `${label} · ${unit}` };
  return { tone, sentence, label: awards?.length > 1 ? `${label} · ${number(awards.length)}` : label };
}

export const nameOf = ({ id, name }) => name || t('Strategy {id}', { id });

export const stockLeft = (left, total) =>
  h('.stock', h('span', number(left), muted(` / ${number(total)}`)), meter(left / total, left <= 0 ? 'bad' : left * 10 <= total ? 'warn' : ''));
