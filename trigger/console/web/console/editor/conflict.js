import { h } from '../../shared/dom.js';
import { exchange, get, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { t, when } from '../text.js';
import { button, download } from '../ui.js';

/** Says who saved in the meantime and what they changed. The choice is 'mine', 'theirs' or none. */
export async function explainConflict(id, file) {
  // The tag is read first, so that a save made after what is shown here conflicts again.
  const { etag } = await exchange('GET', strategyPath(id));
  const { entries } = await get('v1/admin-log', { strategy_id: id, limit: 20 });
  const theirs = entries.find(({ action }) => action === 'save' || action.startsWith('rollback'));
  const keepCopy = async () => download(`${id}.yaml`, (await post(strategyPath(id, '/convert'), file)).yaml);
  const choice = await ask({
    title: t('Somebody else has changed this strategy.'),
    text: t('It was saved after you opened it. Your changes are still here and have not been saved.'),
    content: theirs && h('.notice.info', h('div',
      h('strong', t('Last saved {time} by {actor}', { time: when(theirs.at), actor: theirs.actor })),
      h('ul.lines', theirs.changes.slice(0, 20).map((line) => h('li', line))))),
    wide: true,
    more: (close) => [button(t('Download mine'), keepCopy), button(t('Discard mine and load theirs'), () => close('theirs'), '', { id: 'load-theirs' })],
    verb: t('Overwrite theirs'),
    danger: true,
    run: () => 'mine',
  });
  return { choice, etag };
}
