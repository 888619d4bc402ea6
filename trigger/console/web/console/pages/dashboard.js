import { h } from '../../shared/dom.js';
import { exchange, Failure, get, strategyPath } from '../api.js';
import { columns, gauge, legend } from '../charts.js';
import { ask } from '../dialogs.js';
import { sliced, table } from '../tables.js';
import { about, awardName, locale, number, outcomeOf, percent, t, titlesOf, when } from '../text.js';
import { badge, button, card, countInput, empty, field, linkButton, muted, notice, segmented, stacked, stats, watched } from '../ui.js';
import { describeWarning, stockLeft } from './glance.js';
import { notPublished } from './strategy.js';

const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
const date = { month: 'short', day: 'numeric' };
const spans = {
  hour: { title: t('Hour'), step: 1, points: 60, every: 10, tick: clock, each: t('Each column is a minute.') },
  day: { title: t('Day'), step: 20, points: 72, every: 12, tick: clock, each: t('Each column is 20 minutes.') },
  week: { title: t('Week'), step: 120, points: 84, every: 24, tick: date, each: t('Each column is 2 hours.') },
  month: { title: t('30 days'), step: 360, points: 120, every: 28, tick: date, each: t('Each column is 6 hours.') },
};

function traffic({ points, span }) {
  const tick = new Intl.DateTimeFormat(locale, spans[span].tick);
  const { step, every } = spans[span];
  const isRound = (at) => Math.floor((at / 60_000 - at.getTimezoneOffset()) / step) % every === 0;
  const draws = points.reduce((sum, point) => sum + point.draws, 0);
  return [
    h('.caption', muted(draws > 0 ? spans[span].each : t('No draws in this period.')), legend(['part', t('Wins')], ['whole', t('No win')])),
    columns(points.map((point) => ({
      value: point.draws, part: point.wins, tick: isRound(new Date(point.at)) && tick.format(new Date(point.at)),
      text: `${when(point.at)}\n${t('Draws')} ${number(point.draws)} · ${t('Wins')} ${number(point.wins)}`,
    })), t('Draws in this period: {count}. The arrow keys read each column.', { count: number(draws) })),
  ];
}

const summary = (g) => stats(
  [t('Draws a minute'), about(g.draws_per_minute)],
  [t('Draws'), number(g.draws)],
  [t('Wins'), number(g.wins), g.draws > 0 && t('{share} of draws', { share: percent(g.wins / g.draws) })],
  [t('Stock left'), g.stock_left === null ? t('Unlimited') : number(g.stock_left), g.stock_left !== null && t('of {total}', { total: number(g.stock_total) })],
  ...g.units.map(({ unit, paid, budget, budget_used: used }) => [
    unit ? `${t('Amounts paid')} · ${unit}` : t('Amounts paid'), number(paid), budget && t('Budget used: {used} of {total}', { used: number(used), total: number(budget) }),
  ]));

const mostNamed = 8;

const warning = (titles) => (each) => {
  const { tone, sentence } = describeWarning(each);
  const names = (each.awards ?? []).slice(0, mostNamed).map((id) => awardName(id, titles));
  return notice(tone, [sentence, ' ', h('strong', each.unit, names.join(', '), each.awards?.length > mostNamed && ', …')]);
};

/** Raises the stock in the saved rows, then shows all that publishing them would change. */
async function restock(id, awardID, name) {
  const title = t('Restock {name}', { name });
  const { body, etag } = await exchange('GET', strategyPath(id));
  const award = body.awards.find((each) => each.id === awardID);
  if (award?.stock === undefined) {
    if (award?.codes) location.hash = `#/strategies/${id}/codes`;
    else await ask({ title, text: t('In the saved draft this award has no stock to raise. Change it in the editor.') });
    return;
  }
  const added = await ask({ title, content: field(t('Units to add'), countInput('units')), verb: t('Continue'), run: ({ units }) => Number(units) });
  if (!added) return;
  award.stock += added;
  const { review } = await import('../editor/review.js');
  const file = JSON.stringify(body);
  // A second press, after a lost answer, finds the units already added and must not report a conflict.
  let presses = 0;
  const store = async () => {
    const saved = presses++ > 0 && (await exchange('GET', strategyPath(id)));
    if (saved && JSON.stringify({ ...saved.body, state: body.state, version: body.version }) === file) return saved.etag;
    return (await exchange('PUT', strategyPath(id), { body: file, headers: { 'If-Match': etag } })).etag;
  };
  if ((await review({ id, file, titles: titlesOf(body.awards), title, store })) === 'conflict') throw new Failure(412, { code: 'edit_conflict' });
}

const verdicts = {
  no_rolls: [t('No draws yet'), ''],
  consistent: [t('As expected'), 'good'],
  drift: [t('Drifting'), 'bad'],
};

function observedRows(rows, draws) {
  const most = Math.max(1, ...rows.flatMap((row) => [row.observed, row.expected]));
  return table([
    [t('Outcome'), (row) => stacked(outcomeOf(row), row.diverted > 0 && t('{count} locked, excluded, capped or sold out', { count: number(row.diverted) })), 'lead'],
    [t('Picks'), (row) => gauge({ value: row.observed / most, mark: row.expected / most }), 'bar'],
    [t('Observed'), (row) => stacked(percent(row.observed / draws), number(row.observed)), 'number'],
    [t('Expected'), (row) => stacked(percent(row.expected / draws), about(row.expected)), 'number'],
  ], rows);
}

export async function dashboardPage(visit, glance, frame) {
  const { id } = glance;
  if (glance.version === 0) return notPublished(id);
  let span = Object.hasOwn(spans, visit.query.span) ? visit.query.span : 'hour';
  let now = glance;
  let titles, titlesVersion, rolls;

  const warnings = watched((list) => list.map(warning(titles)), '.stack');
  const figures = watched(summary);
  const chart = watched(traffic);
  const shelves = sliced(10, (rows) => table([
    [t('Award'), (row) => awardName(row.award_id, titles), 'lead'],
    [t('Won'), (row) => number(row.won), 'number'],
    [t('Left'), (row) => (row.total === null ? muted(t('Unlimited')) : stockLeft(row.left, row.total))],
    ['', (row) => h('.actions', row.total !== null && now.state !== 'closed' &&
      button(t('Restock'), () => restock(id, row.award_id, awardName(row.award_id, titles)).then(frame.refresh), 'small restock'))],
  ], rows, 'stacks shelves'));
  const picks = sliced(10, (rows) => observedRows(rows, rolls));
  const verdict = watched((name) => badge(...verdicts[name]));
  const caption = watched((p) => (p === null
    ? empty('wheel', t('No draws yet'), t('Picks are held against their odds as soon as this version has some.'))
    : h('.caption', muted(`p = ${Number(p).toPrecision(2)}`), legend(['part', t('Observed')], ['mark', t('Expected')]))));

  async function showTraffic() {
    const asked = span;
    const { points } = await get(strategyPath(id, '/series'), { step: spans[asked].step, points: spans[asked].points });
    if (asked === span) chart.show({ points, span });
  }
  async function refresh(latest) {
    now = latest;
    const [wheel, { awards }, seen] = await Promise.all([
      titlesVersion !== now.version && get(strategyPath(id, '/awards')),
      get(strategyPath(id, '/stock')), get(strategyPath(id, `/versions/${now.version}/observed`)), showTraffic(),
    ]);
    if (wheel) [titles, titlesVersion] = [titlesOf(wheel.awards), wheel.version];
    warnings.show(now.warnings);
    figures.show(now);
    shelves.show(awards);
    verdict.show(seen.verdict);
    rolls = seen.draws - seen.unrolled;
    caption.show(rolls > 0 ? seen.p_value : null);
    picks.show(rolls > 0 ? seen.awards : []).hidden = rolls === 0;
  }
  await refresh(glance);
  frame.watch(refresh);

  const choose = (chosen) => {
    visit.remember({ span: (span = chosen) });
    return showTraffic();
  };
  return [
    warnings, figures,
    card(t('Draws'), { actions: segmented(t('Period'), Object.entries(spans).map(([name, { title }]) => [name, title]), span, choose) }, chart),
    h('.pair',
      card(t('Stock'), { detail: t('Counts every win up to this moment.'), actions: linkButton(t('Audit'), `#/audit?strategy=${id}`, 'small') }, shelves),
      card(t('Observed against expected'), { detail: t('Where the live version’s rolls landed, before locks and stock.'), actions: verdict }, caption, picks)),
  ];
}
