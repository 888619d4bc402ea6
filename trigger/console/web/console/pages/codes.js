import { h, newID } from '../../shared/dom.js';
import { get, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { sliced, table } from '../tables.js';
import { number, t } from '../text.js';
import { button, card, countInput, empty, field, input, later, linkButton, select, stats } from '../ui.js';
import { stockLeft } from './glance.js';
import { notPublished } from './strategy.js';

const poolPath = (id, award) => strategyPath(id, `/awards/${award.id}/codes`);

const repeatColumns = [
  [t('Line'), (repeat) => number(repeat.line)],
  [t('Why it was left out'), (repeat) => (repeat.first_line
    ? t('Repeats line {number}', { number: number(repeat.first_line) })
    : t('Already in award {award} of strategy {id}', { award: repeat.award_id, id: repeat.strategy_id }))],
];

const skippedColumns = [
  [t('Line'), (skipped) => number(skipped.line)],
  [t('Why it was left out'), (skipped) => (skipped.reason === 'won' ? t('Already won') : t('Not in this pool'))],
];

const codeColumns = [
  [t('Line'), (code) => (code ? number(code.line) : '…')],
  [t('Coupon code'), (code) => code && h('code', code.code)],
];

const fileFields = (...more) => [
  field(t('A text, CSV or .xlsx file'), input('file', { type: 'file', accept: '.txt,.csv,.tsv,.xlsx,text/*' })),
  field(t('Or paste them, one a line'), h('textarea.mono', { name: 'pasted', rows: 4, spellcheck: 'false' })),
  h('.fields',
    field(t('Column'), input('column'), t('Its heading or number, if the file has several.')),
    field(t('Skip'), countInput('skip', { required: false }), t('Lines at the top that hold no codes.')),
    field(t('Separator'), select([['', t('Automatic')], ['comma', t('Comma')], ['semicolon', t('Semicolon')], ['tab', t('Tab')], ['space', t('Space')], ['pipe', '|']], { name: 'separator' })),
    field(t('Encoding'), input('encoding', { placeholder: 'utf-8' }), t('Such as gbk or windows-1252.')),
    field(t('Sheet'), input('sheet'), t('Its name, if the workbook has several.')),
    more),
];

/** The file goes as its bytes, so that the server alone decides how to read it. Pasted text is always UTF-8. */
function fileSender(path, { file, pasted, skip, encoding, ...layout }) {
  const query = { ...layout, skip: skip.trim(), encoding: file.name ? encoding.trim() : '' };
  return (dryRun) => post(path, file.name ? file : pasted, { ...query, dry_run: dryRun });
}

function previewTable({ count, first, last }) {
  const gap = count > first.length + last.length ? [null] : [];
  return [h('p', t('Codes in the file: {count}', { count: number(count) })), table(codeColumns, [...first, ...gap, ...last], 'preview')];
}

/** Asks for the form, shows a dry run of it, and changes the pool only after that. */
async function changePool({ title, text, fields, senderOf, verb, danger, summary }) {
  let send;
  const dry = await ask({ title, text, content: fields, verb: t('Preview'), run: (values) => (send = senderOf(values))(true) });
  const result = dry && await ask({
    title, text: t('Nothing has been changed yet.'), content: [dry.preview && previewTable(dry.preview), summary(dry, true)], verb, danger, run: () => send(false),
  });
  if (result) await ask({ title, content: summary(result, false) });
  return Boolean(result);
}

const importCodes = (id, award) => changePool({
  title: t('Import codes for {name}', { name: award.title }),
  text: t('Each code goes to one winner. Importing the same file twice adds nothing.'),
  fields: fileFields(field(t('Verbatim'), select([['', t('Refuse doubtful lines')], ['true', t('Take them as codes')]], { name: 'verbatim' }))),
  senderOf: (values) => fileSender(poolPath(id, award), values),
  verb: t('Import'),
  summary: (result, dry) => [
    stats([dry ? t('To be added') : t('Added'), number(result.added)], [t('Left out'), number(result.repeated)]),
    result.repeated > 0 && sliced(8, (rows) => table(repeatColumns, rows, 'repeats')).show(result.repeats),
  ],
});

function withdrawCodes(id, award) {
  const requestID = newID(); // one for the dialog, so that trying again spares codes imported since
  const ofFile = fileFields();
  const onchange = ({ target }) => ofFile.forEach((each) => (each.hidden = target.value === 'all'));
  return changePool({
    title: t('Withdraw codes of {name}', { name: award.title }),
    text: t('Nobody can win a withdrawn code, and it can be imported again. Winners keep theirs.'),
    fields: [field(t('Which codes'), select([['', t('Those in a file')], ['all', t('All that nobody has won')]], { name: 'which', onchange })), ofFile],
    senderOf: ({ which, ...values }) => (which === 'all'
      ? (dryRun) => post(`${poolPath(id, award)}/withdraw-all`, { request_id: requestID }, { dry_run: dryRun })
      : fileSender(`${poolPath(id, award)}/withdraw`, values)),
    verb: t('Withdraw'),
    danger: true,
    summary: (result, dry) => [
      stats([dry ? t('To be withdrawn') : t('Withdrawn'), number(result.withdrawn)], [t('Already won'), number(result.won)],
        result.absent > 0 && [t('Not in this pool'), number(result.absent)]),
      result.skipped.length > 0 && sliced(8, (rows) => table(skippedColumns, rows, 'repeats')).show(result.skipped),
    ],
  });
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
    ['', ({ award, left }) => h('.actions', state !== 'closed' && [
      button(t('Import'), async () => (await importCodes(id, award)) && visit.reload(), 'small import'),
      left > 0 && button(t('Withdraw'), async () => (await withdrawCodes(id, award)) && visit.reload(), 'small withdraw'),
    ])],
  ];
  const poolOf = async (award) => ({ award, ...(await get(poolPath(id, award))) });
  return card(t('Coupon codes'), { detail: t('An award is given only while it has codes.') },
    sliced(10, (some) => later(async () => table(columns, await Promise.all(some.map(poolOf)), 'stacks shelves'))).show(awards));
}
