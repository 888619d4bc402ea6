import { h } from '../../shared/dom.js';
import { get, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { sliced, table } from '../tables.js';
import { number, t } from '../text.js';
import { button, card, empty, field, input, later, linkButton, select, stats } from '../ui.js';
import { stockLeft } from './glance.js';
import { notPublished } from './strategy.js';

const poolPath = (id, award) => strategyPath(id, `/awards/${award.id}/codes`);

const repeatColumns = [
  [t('Line'), (repeat) => number(repeat.line)],
  [t('Why it was left out'), (repeat) => (repeat.first_line
    ? t('Repeats line {number}', { number: number(repeat.first_line) })
    : t('Already in award {award} of strategy {id}', { award: repeat.award_id, id: repeat.strategy_id }))],
];

async function importCodes(id, award) {
  const title = t('Import codes for {name}', { name: award.title });
  const result = await ask({
    title,
    text: t('Each code goes to one winner. Importing the same file twice adds nothing.'),
    content: [
      field(t('A text or CSV file'), input('file', { type: 'file', accept: '.txt,.csv,.tsv,text/*' })),
      field(t('Or paste them, one a line'), h('textarea.mono', { name: 'pasted', rows: 5, spellcheck: 'false' })),
      field(t('Column'), input('column'), t('Its heading or number, if the file has several.')),
      field(t('Lines that look like a heading'), select([['', t('Are no codes')], ['true', t('Are codes too')]], { name: 'verbatim' })),
    ],
    verb: t('Import'),
    // The file goes as its bytes, so that the server alone decides how to read it.
    run: ({ file, pasted, column, verbatim }) => post(poolPath(id, award), file.name ? file : pasted, { column, verbatim }),
  });
  if (!result) return false;
  await ask({
    title,
    content: [
      stats([t('Added'), number(result.added)], [t('Left out'), number(result.repeated)]),
      result.repeated > 0 && sliced(8, (rows) => table(repeatColumns, rows, 'repeats')).show(result.repeats),
    ],
  });
  return true;
}

export async function codesPage(visit, { id, version, state }) {
  if (version === 0) return notPublished(id);
  const awards = (await get(strategyPath(id, `/versions/${version}`))).awards.filter((award) => award.codes);
  if (awards.length === 0) {
    return h('.card', empty('cards', t('No award gives coupon codes'), t('Turn on coupon codes in an award’s settings and publish, then import them here.'),
      linkButton(t('Edit'), `#/strategies/${id}/edit`)));
  }
  const columns = [
    [t('Award'), (pool) => pool.award.title, 'lead'],
    [t('Won'), (pool) => number(pool.used), 'number'],
    [t('Left'), (pool) => stockLeft(pool.left, pool.total), 'bar'],
    ['', ({ award }) => h('.actions', state !== 'closed' && button(t('Import'), async () => (await importCodes(id, award)) && visit.reload(), 'small import'))],
  ];
  const poolOf = async (award) => ({ award, ...(await get(poolPath(id, award))) });
  return card(t('Coupon codes'), { detail: t('An award is given only while it has codes.') },
    sliced(10, (some) => later(async () => table(columns, await Promise.all(some.map(poolOf)), 'stacks shelves'))).show(awards));
}
