import { h, newID } from '../../shared/dom.js';
import { icon } from '../../shared/icons.js';
import { get, pagesOf, post } from '../api.js';
import { ask } from '../dialogs.js';
import { paged, table } from '../tables.js';
import { number, t, when } from '../text.js';
import { badge, button, card, countInput, empty, field, form, heading, input, linkButton, searchBox, stats, submitButton, toast, toastFailure } from '../ui.js';

const skuPath = (sku, rest = '') => `v1/skus/${encodeURIComponent(sku)}${rest}`;
const skuLink = (sku) => h('a', { href: `#/inventory/${encodeURIComponent(sku)}` }, sku);
const orderAddress = (order) => `#/reservations?${new URLSearchParams({ order })}`;

const balances = { available: t('Available'), frozen: t('Frozen'), deducted: t('Deducted'), damaged: t('Damaged') };

const adjustments = {
  receipts: { title: t('Receive stock'), text: t('The first receipt creates a SKU.'), verb: t('Receive') },
  damages: { title: t('Write off damaged units'), text: t('They leave the available stock for good.'), verb: t('Write off'), danger: true },
};

/** A receipt or a write-off. Without a SKU it asks for one. */
async function adjust(visit, kind, sku) {
  const requestID = newID(); // one for the dialog, so that trying again moves once
  const done = await ask({
    ...adjustments[kind],
    content: [field('SKU', input('sku', { value: sku, required: true, readonly: Boolean(sku) })), field(t('Quantity'), countInput('quantity', { autofocus: Boolean(sku) }))],
    run: (values) => post(skuPath(sku ?? values.sku.trim(), `/${kind}`), { request_id: requestID, quantity: BigInt(values.quantity) }),
  });
  if (!done) return;
  toast(t('Available now: {count}', { count: number(done.available) }));
  await visit.reload();
}

const receiveButton = (visit, sku) => button([icon('plus'), t('Receive stock')], () => adjust(visit, 'receipts', sku), 'primary receive');

export async function inventoryPage(visit) {
  const columns = [['SKU', ({ sku }) => skuLink(sku), 'lead'], ...Object.entries(balances).map(([name, title]) => [title, (row) => number(row[name]), 'number'])];
  const list = await paged(pagesOf('v1/skus', 'skus', () => ({ prefix: visit.query.prefix })),
    (rows) => table(columns, rows), () => (visit.query.prefix
      ? empty('search', t('No SKU starts with that'), t('Ids are compared exactly, capitals included.'))
      : empty('box', t('No inventory yet'), t('Receive stock under a SKU, then name that SKU in an award.'))));
  const search = (prefix) => {
    visit.remember({ prefix });
    list.restart().catch(toastFailure);
  };
  visit.poll(list.poll);
  return [
    heading(t('Inventory'), t('Goods that awards and orders draw on.'), linkButton(t('Find an order'), '#/reservations'), receiveButton(visit)),
    h('section.card', h('.toolbar', searchBox(t('SKU starts with'), visit.query.prefix, search)), list),
  ];
}

const moves = {
  receive: [t('Received'), 'good'], freeze: [t('Frozen'), 'info'], deduct: [t('Deducted'), ''], release: [t('Released'), 'warn'], damage: [t('Damaged'), 'bad'],
};

export async function skuPage(visit) {
  const sku = visit.subject;
  const columns = [
    [t('Move'), (line) => badge(...moves[line.move]), 'lead'],
    [t('Quantity'), (line) => number(line.quantity), 'number'],
    [t('Reference'), (line) => (line.source === 'order' ? h('a', { href: orderAddress(line.reference) }, line.reference) : h('code', line.reference)), 'text'],
    [t('By'), (line) => h('code', line.actor)],
    [t('Time'), (line) => when(line.created_at), 'tight'],
  ];
  const [balance, ledger] = await Promise.all([
    get(skuPath(sku)),
    paged(pagesOf(skuPath(sku, '/ledger'), 'lines', () => ({ order: 'desc' })), (rows) => table(columns, rows), () => null),
  ]);
  return [
    heading(sku, h('a', { href: '#/inventory' }, t('Inventory')), button(t('Write off'), () => adjust(visit, 'damages', sku), 'risky'), receiveButton(visit, sku)),
    stats(...Object.entries(balances).map(([name, title]) => [title, number(balance[name])])),
    card(t('Ledger'), { detail: t('Every move, newest first. The audit checks that they add up to the balances.') }, ledger),
  ];
}

const orderStates = { frozen: moves.freeze, deducted: moves.deduct, released: moves.release, expired: [t('Expired'), 'warn'] };

async function reservation(visit, order) {
  const path = `v1/reservations/${encodeURIComponent(order)}`;
  const found = await get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (!found) return h('.card', empty('search', t('There is no such reservation.'), t('Ids are compared exactly, capitals included.')));
  const end = (verb, question) => button(question.verb, async () => (await ask({ ...question, run: () => post(`${path}/${verb}`) })) && visit.reload(), 'small');
  return card([found.order_id, ' ', badge(...orderStates[found.state])], {
    detail: [when(found.created_at), found.state === 'frozen' && found.expires_at && t('Ends {time}', { time: when(found.expires_at) })].filter(Boolean).join(' · '),
    actions: found.state === 'frozen' && [
      end('confirm', { title: t('Deduct this order’s units?'), text: t('This cannot be undone.'), verb: t('Deduct') }),
      end('release', { title: t('Give this order’s units back?'), text: t('This cannot be undone.'), verb: t('Give back'), danger: true }),
    ],
  }, table([['SKU', ({ sku }) => skuLink(sku), 'lead'], [t('Quantity'), (line) => number(line.quantity), 'number']], found.lines, 'order'));
}

export async function reservationsPage(visit) {
  const { order } = visit.query;
  return [
    heading(t('Find an order'), h('a', { href: '#/inventory' }, t('Inventory'))),
    h('.card.toolbar', form((values) => (location.hash = orderAddress(values.order)), 'lookup',
      field(t('Order id'), input('order', { value: order, required: true })), submitButton(t('Look up'), ''))),
    order ? await reservation(visit, order) : null,
  ];
}
