import { h } from '../../shared/dom.js';
import { icon } from '../../shared/icons.js';
import { get, pagesOf } from '../api.js';
import { sparkline } from '../charts.js';
import { templates } from '../editor/templates.js';
import { paged, table } from '../tables.js';
import { about, number, t } from '../text.js';
import { badge, empty, heading, linkButton, muted, nothing, notice, searchBox, segmented, stacked, toastFailure } from '../ui.js';
import { describeWarning, nameOf, stateBadge, states, stockLeft } from './glance.js';

const columns = [
  [t('Strategy'), (s) => stacked(h('a', { href: `#/strategies/${s.id}` }, nameOf(s)), s.version ? `#${s.id} · ${t('Version {number}', { number: s.version })}` : `#${s.id}`), 'lead'],
  [t('State'), stateBadge],
  [t('Draws a minute'), (s) => h('.beside', sparkline(s.recent, t('Draws in the last 30 minutes')), about(s.draws_per_minute))],
  [t('Draws'), (s) => number(s.draws), 'number'],
  [t('Stock left'), (s) => (s.stock_total === null ? (s.version ? muted(t('Unlimited')) : nothing()) : stockLeft(s.stock_left, s.stock_total))],
  [t('Warnings'), (s) => (s.warnings.length === 0 ? nothing() : h('.badges', s.warnings.map(describeWarning).map(({ label, tone }) => badge(label, tone))))],
];

export async function overviewPage(visit) {
  const create = () => linkButton([icon('plus'), t('New strategy')], '#/new', 'primary');
  const letters = get('v1/dead-letters', { limit: 1 });
  const listing = paged(pagesOf('v1/overview', 'strategies', () => ({ search: visit.query.search, state: visit.query.state })),
    (rows) => table(columns, rows), () => (visit.query.search || visit.query.state
      ? empty('search', t('No strategy matches'), t('Try another name, id or state.'))
      : empty('wheel', t('No strategies yet'), t('Start from a template and publish it in a minute.'), create())));
  const [list, { dead_letters: waiting }] = await Promise.all([listing, letters]);
  const filter = (change) => {
    visit.remember(change);
    return list.restart().catch(toastFailure);
  };
  visit.poll(list.poll);
  return [
    heading(t('Strategies'), t('Figures follow the draws by a few seconds.'), create()),
    waiting.length > 0 && notice('bad', t('Some deliveries or deductions failed and wait to be replayed.'), linkButton(t('Dead letters'), '#/dead-letters')),
    h('section.card',
      h('.toolbar', searchBox(t('Search by name or id'), visit.query.search, (search) => filter({ search })),
        segmented(t('State'), [['', t('All')], ...Object.entries(states).map(([state, [text]]) => [state, text])], visit.query.state ?? '', (state) => filter({ state }))),
      list),
  ];
}

export const templatesPage = () => [
  heading(t('New strategy'), t('Choose a starting point. Everything can be changed, and players see nothing until you publish.')),
  h('.choices', Object.entries(templates).map(([name, template]) =>
    h('a.card.choice', { href: `#/new/${name}` }, icon(template.icon), h('h2', template.title), h('p.muted', template.summary)))),
];
