import { h } from '../../shared/dom.js';
import { pagesOf } from '../api.js';
import { paged, table } from '../tables.js';
import { number, t, when } from '../text.js';
import { badge, countInput, empty, field, form, heading, nothing, submitButton } from '../ui.js';

const actions = {
  save: t('Saved'), assemble: t('Published'), pause: t('Paused'), resume: t('Resumed'), close: t('Closed'),
  deliver: t('Delivered'), void: t('Voided'), 'import codes': t('Imported codes'), 'withdraw codes': t('Withdrew codes'),
  'rotate webhook secret': t('Replaced the signing secret'),
  'retry webhook': t('Retried the webhook'), 'replay dead letters': t('Replayed dead letters'), 'discard dead letter': t('Discarded a dead letter'),
  'redirect webhook': t('Changed the webhook’s URL'),
};

function actionName(action) {
  const [, version] = action.match(/^rollback to version (\d+)$/) ?? [];
  return version ? t('Rolled back to version {number}', { number: version }) : actions[action] ?? action;
}

const lines = (changes) => h('ul.lines', changes.map((line) => h('li', line)));

function details({ changes }) {
  if (changes.length === 0) return nothing();
  if (changes.length <= 3) return lines(changes);
  // An entry may have thousands of lines, so they are drawn only when asked for.
  return h('details', { ontoggle: ({ target }) => target.children.length === 1 && target.append(lines(changes)) },
    h('summary', t('{count} changes', { count: number(changes.length) })));
}

const columns = [
  [t('Action'), (entry) => badge(actionName(entry.action), entry.action === 'assemble' ? 'info' : ''), 'lead'],
  [t('Time'), (entry) => when(entry.at), 'tight'],
  [t('Strategy'), (entry) => (entry.strategy_id ? h('a', { href: `#/strategies/${entry.strategy_id}` }, `#${entry.strategy_id}`) : nothing())],
  [t('By'), (entry) => h('code', entry.actor), 'tight'],
  [t('Changes'), details, 'broad'],
];

export async function logPage(visit) {
  const list = await paged(pagesOf('v1/admin-log', 'entries', () => ({ strategy_id: visit.query.strategy })),
    (rows) => table(columns, rows), () => empty('list', t('Nothing has been logged'), t('Every change that an admin makes is listed here.')));
  const filter = ({ strategy }) => {
    visit.remember({ strategy: strategy.trim() });
    return list.restart();
  };
  return [
    heading(t('Admin log'), t('Who changed what, and when. A key is named by its fingerprint.')),
    h('section.card', form(filter, 'toolbar', field(t('Strategy id'), countInput('strategy', { value: visit.query.strategy, required: false })), submitButton(t('Filter'), '')), list),
  ];
}
