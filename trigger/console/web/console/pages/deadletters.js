import { h } from '../../shared/dom.js';
import { call, pagesOf, post } from '../api.js';
import { ask } from '../dialogs.js';
import { paged, table } from '../tables.js';
import { number, t, when } from '../text.js';
import { button, empty, heading, segmented, stacked, toast } from '../ui.js';

const kinds = { webhook: t('Webhook'), deduction: t('Deduction'), win_unit: t('Prize stock') };

export async function deadLettersPage(visit) {
  const replayed = async (count) => {
    toast(t('Replayed: {count}', { count: number(count) }));
    await list.restart();
  };
  const discard = async (letter) => (await ask({
    title: t('Discard this dead letter?'), text: t('Its work is left undone, and it cannot be replayed afterwards.'), verb: t('Discard'), danger: true,
    run: () => call('DELETE', `v1/dead-letters/${letter.id}`),
  })) && list.reload();
  const replayAll = async () => {
    let count = 0;
    const run = async () => {
      for (let cursor = ''; ;) {
        const page = await post('v1/dead-letters/replay', undefined, { cursor, limit: 1000, kind: visit.query.kind });
        count += page.replayed;
        if (!(cursor = page.next_cursor)) return;
      }
    };
    if (await ask({ title: t('Replay every dead letter in this list?'), text: t('Mend the cause first, or they will fail again.'), verb: t('Replay all'), run })) await replayed(count);
  };
  const columns = [
    [t('Work'), (letter) => stacked(kinds[letter.kind] ?? letter.kind, letter.key), 'lead'],
    [t('Time'), (letter) => when(letter.created_at), 'tight'],
    [t('Attempts'), (letter) => number(letter.attempts), 'number'],
    [t('Last error'), (letter) => h('code', letter.last_error), 'broad'],
    ['', (letter) => h('.actions',
      button(t('Replay'), () => post(`v1/dead-letters/${letter.id}/replay`).then(() => replayed(1)), 'small replay'),
      button(t('Discard'), () => discard(letter), 'small risky'))],
  ];
  const list = await paged(pagesOf('v1/dead-letters', 'dead_letters', () => ({ kind: visit.query.kind })),
    (rows) => table(columns, rows), () => empty('check', t('No dead letters'), t('Nothing has been given up on.')));
  const filter = (kind) => {
    visit.remember({ kind });
    return list.restart();
  };
  return [
    heading(t('Dead letters'), t('Deliveries and deductions that failed too often. They wait here until you replay them.'), button(t('Replay all'), replayAll)),
    h('section.card', h('.toolbar', h('div', segmented(t('Work'), [['', t('All')], ...Object.entries(kinds)], visit.query.kind ?? '', filter))), list),
  ];
}
