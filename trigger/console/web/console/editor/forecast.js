import { fill, h } from '../../shared/dom.js';
import { post, strategyPath } from '../api.js';
import { columns, gauge } from '../charts.js';
import { sliced, table } from '../tables.js';
import { about, inUnit, number, percent, t } from '../text.js';
import { badge, button, countInput, field, later, muted, notice, select, stacked, stats } from '../ui.js';

const dayLength = 86_400_000;

function report(result) {
  const day = (time) => t('Day {number}', { number: Math.max(1, Math.ceil((new Date(time) - new Date(result.starts_at)) / dayLength)) });
  const most = Math.max(1, ...result.awards.map(({ wins }) => wins.max));
  const range = ({ min, max }) => `${about(min)} – ${about(max)}`;
  const awards = sliced(10, (rows) => table([
    [t('Award'), (a) => stacked(a.title, a.stock === null ? t('Unlimited') : t('Stock: {count}', { count: number(a.stock) })), 'lead'],
    [t('Wins, with their range'), ({ wins }) => gauge({ value: wins.mean / most, low: wins.min / most, high: wins.max / most }), 'bar'],
    [t('Mean'), ({ wins }) => stacked(about(wins.mean), range(wins)), 'number'],
    [t('Sells out'), ({ sold_out: out }) => (out ? [badge(day(out.median), 'warn'), ' ', muted(t('{count} of {runs} runs', { count: out.runs, runs: result.runs }))] : muted(t('No')))],
  ], rows)).show(result.awards);

  const chart = h('div');
  const plot = (index) => fill(chart, columns(result.timeline.map((point, i, { length }) => {
    const value = point.wins[index] ?? result.units[index - point.wins.length].timeline[i];
    return { value, tick: i % Math.ceil(length / 4) === Math.floor(length / 8) && day(point.at), text: `${day(point.at)}\n${about(value)}` };
  }), t('Running total over the campaign')));
  const first = Math.max(0, result.awards.findIndex((award) => award.sold_out));
  plot(first);
  const paidIn = ({ unit }) => (unit ? `${t('Amounts paid')} · ${unit}` : t('Amounts paid'));
  return [
    stats(
      [t('Draws made'), number(result.draws_made), result.draws_refused > 0 && t('{count} more were refused', { count: number(result.draws_refused) })],
      [t('No win'), percent(result.no_win.mean / (result.draws_made || 1))],
      ...result.units.map((each) => [paidIn(each), about(each.paid.mean), range(each.paid)])),
    result.units.map(({ unit, budget, budget_out: out }) =>
      out && notice('warn', t('The budget of {budget} runs out: {day}.', { budget: inUnit(number(budget), unit), day: day(out.median) }))),
    awards,
    field(t('Running total over the campaign'),
      select([...result.awards.map(({ title }) => title), ...result.units.map(paidIn)].map((name, i) => [i, name]), { value: first, onchange: ({ target }) => plot(target.value) })),
    chart,
  ];
}

/** The server plays the file through its own rules. Nothing is stored. */
export function forecast(id, file, strategy) {
  const dated = strategy.starts_at && strategy.ends_at;
  const inputs = Object.fromEntries(Object.entries({ players: 5000, draws: 20000, days: dated ? '' : 14, runs: 10 }).map(([name, value]) =>
    [name, countInput(null, { value, required: false, pattern: null })]));
  const results = h('div');
  const run = () => fill(results, later(async () =>
    report(await post(strategyPath(id, '/simulate'), file, Object.fromEntries(Object.entries(inputs).map(([name, { value }]) => [name, value.trim()]))))));
  // These fields are inside the form that publishes, which Enter must not send.
  const onkeydown = (event) => {
    if (event.key !== 'Enter' || event.target.tagName !== 'INPUT') return;
    event.preventDefault();
    run();
  };
  inputs.days.placeholder = dated ? t('Its dates') : '1';
  run();
  return h('.stack.forecast', h('.toolbar', { onkeydown },
    field(t('Players'), inputs.players), field(t('Draws'), inputs.draws), field(t('Days'), inputs.days), field(t('Runs'), inputs.runs), button(t('Simulate'), run)), results);
}
