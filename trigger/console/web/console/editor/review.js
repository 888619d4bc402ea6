import { h } from '../../shared/dom.js';
import { call, post, strategyPath } from '../api.js';
import { changesTable } from '../changes.js';
import { ask } from '../dialogs.js';
import { sliced, table } from '../tables.js';
import { inUnit, number, t } from '../text.js';
import { nothing, segmented, stacked, toast } from '../ui.js';

function amountOf({ amount_from: from, amount_to: to, amount_step: step, unit }) {
  if (!to) return nothing();
  return step ? stacked(`${number(from)} – ${inUnit(number(to), unit)}`, t('In steps of {step}', { step: number(step) })) : inUnit(number(to), unit);
}

const paysTable = (pays) => pays.length > 0 && h('.pays', sliced(12, (rows) => table([
  [t('What each award pays'), (row) => row.title, 'lead'],
  [t('Amount'), amountOf, 'number'],
  [t('Cost'), (row) => (row.cost ? inUnit(number(row.cost), row.unit) : nothing()), 'number'],
  [t('Text for the winner'), (row) => row.value ?? nothing(), 'text'],
], rows)).show(pays));

/**
 * Shows what a file would change, and publishes it if the operator agrees.
 * store saves it and gives the new ETag, so that only these very rows go live.
 * The outcome is 'published', 'conflict' or none.
 */
export async function review({ id, file, titles, title, forecastOf, store }) {
  const { changes, pays } = await post(strategyPath(id, '/preview'), file);
  const difference = h('div', h('.stack', changesTable(changes, titles), paysTable(pays.filter((row) => row.amount_to || row.cost || row.value))));
  const simulation = h('div', { hidden: true });
  const show = async (part) => {
    const { forecast } = await import('./forecast.js');
    if (part === 'simulation' && !simulation.firstChild) simulation.append(forecast(id, file, forecastOf));
    difference.hidden = part === 'simulation';
    simulation.hidden = !difference.hidden;
  };
  return ask({
    title,
    text: t('Publishing makes a new version that every player gets at once. Stock that was won and the players’ counts stay as they are.'),
    content: [forecastOf && h('div', segmented(title, [['changes', t('Difference from the live version')], ['simulation', t('Simulation')]], 'changes', show)), difference, simulation],
    verb: t('Publish'),
    wide: true,
    async run() {
      try {
        const { version } = await call('POST', strategyPath(id, '/assemble'), { headers: { 'If-Match': await store() } });
        toast(t('Version {number} is live.', { number: version }));
        return 'published';
      } catch (error) {
        if (error.status !== 412) throw error;
        return 'conflict';
      }
    },
  });
}
