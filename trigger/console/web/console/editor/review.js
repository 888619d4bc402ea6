import { h } from '../../shared/dom.js';
import { call, post, strategyPath } from '../api.js';
import { changesTable } from '../changes.js';
import { ask } from '../dialogs.js';
import { t } from '../text.js';
import { segmented, toast } from '../ui.js';

/**
 * Shows what a file would change, and publishes it if the operator agrees.
 * store saves it and gives the new ETag, so that only these very rows go live.
 * The outcome is 'published', 'conflict' or none.
 */
export async function review({ id, file, titles, title, forecastOf, store }) {
  const { changes } = await post(strategyPath(id, '/preview'), file);
  const difference = changesTable(changes, titles);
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
