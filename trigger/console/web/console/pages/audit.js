import { fill, h } from '../../shared/dom.js';
import { get, strategyPath } from '../api.js';
import { sliced, table } from '../tables.js';
import { number, t } from '../text.js';
import { badge, card, countInput, empty, field, form, heading, later, nothing, notice, submitButton } from '../ui.js';

const count = (value) => (value === null ? nothing() : number(value));

const verdict = ({ differences }) => (differences.length === 0 ? badge(t('Agrees'), 'good') : h('ul', differences.map((text) => h('li.problem', text))));

const awardColumns = [
  [t('Award'), (row) => [h('a', { href: `#/strategies/${row.strategy_id}` }, `#${row.strategy_id}`), ' · ', t('Award {id}', { id: row.award_id })], 'lead'],
  [t('Stock'), (row) => count(row.total), 'number'],
  [t('Won'), (row) => count(row.won), 'number'],
  [t('Left'), (row) => count(row.left), 'number'],
  [t('Left in SQL'), (row) => count(row.sql_surplus), 'number'],
  [t('Left in Redis'), (row) => count(row.redis_left), 'number'],
  [t('Result'), verdict],
];

const playerColumns = [
  [t('Player'), (row) => [h('a', { href: `#/strategies/${row.strategy_id}` }, `#${row.strategy_id}`), ' · ', row.user_id], 'lead'],
  [t('Result'), (row) => h('span.problem', row.kind === 'gap' ? t('Some of their draws are missing.') : t('Won award {id} more often than its limit allows.', { id: row.award_id }))],
];

const moneyColumns = [[t('Strategy'), (row) => h('a', { href: `#/strategies/${row.strategy_id}` }, `#${row.strategy_id}`), 'lead'], [t('Result'), verdict]];

const changedRules = {
  guard_skipped: (id) => t('Award {id} can go to a player whom its condition excludes.', { id }),
  undecided_condition: (id) => t('In the tree of award {id}, a missing attribute does not end on the fallback.', { id }),
  now_refused: () => t('Its settings would now be refused. The editor shows why.'),
  earliest_edition: () => t('Pity or a missing attribute can get round a tier or a condition.'),
};

const noticeColumns = [moneyColumns[0], [t('Result'), (row) => changedRules[row.code](row.award_id)]];

function report({ clean, awards, players, money, notices, inventory }) {
  const faultsFirst = awards.toSorted((a, b) => b.differences.length - a.differences.length);
  return [
    clean ? notice('good', h('strong', t('Everything adds up.'))) : notice('bad', h('strong', t('The audit found differences.'))),
    notices.length > 0 && card(t('Publish again'), { detail: t('These strategies draw under rules that have since been corrected. That is no difference.') },
      sliced(25, (rows) => table(noticeColumns, rows)).show(notices)),
    awards.length > 0 && card(t('Awards'), { detail: t('SQL follows the records by a few seconds, which is no difference.') }, sliced(25, (rows) => table(awardColumns, rows)).show(faultsFirst)),
    players.differences > 0 && card(t('Draws by player'), { detail: t('Differences: {count} · shown: {shown}', { count: number(players.differences), shown: number(players.findings.length) }) },
      sliced(25, (rows) => table(playerColumns, rows)).show(players.findings)),
    card(t('Money'), {
      detail: t('What was paid, the budgets and the sums behind the report, against the wins.'),
      actions: money.differences === 0 ? badge(t('Agrees'), 'good') : badge(t('Differences: {count}', { count: number(money.differences) }), 'bad'),
    }, money.differences > 0 && sliced(10, (rows) => table(moneyColumns, rows)).show(money.findings)),
    inventory && card(t('Inventory'), { detail: t('SKUs: {skus} · ledger lines: {lines}', { skus: number(inventory.skus), lines: number(inventory.ledger_lines) }) },
      inventory.skus_with_differences > 0 && sliced(25, (rows) => table([['SKU', (row) => row.sku, 'lead'], [t('Result'), verdict]], rows)).show(inventory.findings)),
  ];
}

// The audit reads every record, so it never starts just because the page was opened.
export function auditPage(visit) {
  const results = h('div', h('.card', empty('shield', t('No audit has been run here yet'), t('It changes nothing, but reads every record, so it may take a while.'))));
  const run = (values) => {
    const strategy = values.strategy.trim();
    visit.remember({ strategy });
    fill(results, later(async () => report(await get(strategy ? strategyPath(strategy, '/audit') : 'v1/audit'))));
  };
  return [
    heading(t('Audit'), t('Recounts the wins and the ledger, and compares SQL and Redis with that.')),
    form(run, 'card toolbar', field(t('Strategy id'), countInput('strategy', { value: visit.query.strategy, required: false, placeholder: t('All') })), submitButton(t('Run the audit'))),
    results,
  ];
}
