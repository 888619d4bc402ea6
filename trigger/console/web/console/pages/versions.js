import { h } from '../../shared/dom.js';
import { call, exchange, get, pagesOf, strategyPath } from '../api.js';
import { changesTable } from '../changes.js';
import { ask } from '../dialogs.js';
import { paged, table } from '../tables.js';
import { t, titlesOf, when } from '../text.js';
import { badge, button, card, later, linkButton, toast } from '../ui.js';
import { notPublished } from './strategy.js';

export async function versionsPage(visit, { id, version: live, state }) {
  if (live === 0) return notPublished(id);
  const difference = (from, to) => later(async () => {
    const [{ changes }, { awards }] = await Promise.all([get(strategyPath(id, '/diff'), { from, to }), get(strategyPath(id, '/awards'))]);
    return changesTable(changes, titlesOf(awards));
  });
  const rollBack = async (version) => {
    const { body, etag } = await exchange('GET', strategyPath(id));
    const done = await ask({
      title: t('Roll back to version {number}?', { number: version }),
      text: t('Its rules become a new live version and replace any saved draft. Stock that was won and the players’ counts stay as they are.'),
      content: difference(body.version, version),
      verb: t('Roll back'),
      danger: true,
      wide: true,
      run: () => call('POST', strategyPath(id, '/rollback'), { body: { version }, headers: { 'If-Match': etag } }),
    });
    if (!done) return;
    toast(t('Version {number} is live.', { number: done.version }));
    await visit.reload();
  };
  const columns = [
    [t('Version'), ({ version }) => [h('strong', t('Version {number}', { number: version })), ' ', version === live && badge(t('Live'), 'good')], 'lead'],
    [t('Published'), (v) => when(v.created_at)],
    [t('By'), (v) => h('code', v.created_by)],
    [t('Hash of the rules'), (v) => h('code', { title: v.rules_hash }, v.rules_hash.slice(0, 12))],
    ['', ({ version }) => h('.actions',
      version > 1 && button(t('Changes'), () => ask({ title: t('What version {number} changed', { number: version }), content: difference(version - 1, version), wide: true }), 'small'),
      version !== live && state !== 'closed' && button(t('Roll back'), () => rollBack(version), 'small roll-back'))],
  ];
  const list = await paged(pagesOf(strategyPath(id, '/versions'), 'versions'), (rows) => table(columns, rows));
  return card(t('Versions'), { detail: t('Each publication is kept, and each draw names the version that decided it.'), actions: linkButton(t('Admin log'), `#/log?strategy=${id}`) }, list);
}
