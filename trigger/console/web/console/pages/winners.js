import { h } from '../../shared/dom.js';
import { icon } from '../../shared/icons.js';
import { get, pagesOf, post, strategyPath, withQuery } from '../api.js';
import { ask } from '../dialogs.js';
import { paged, table } from '../tables.js';
import { prizeOf, t, when } from '../text.js';
import { badge, button, card, empty, field, form, input, later, linkButton, select, stacked, submitButton, toast, watched } from '../ui.js';
import { notPublished } from './strategy.js';

const stages = {
  pending: [t('Pending'), 'warn'],
  claimed: [t('Claimed'), 'info'],
  delivered: [t('Delivered'), 'good'],
  lapsed: [t('Lapsed'), ''],
  voided: [t('Voided'), ''],
};

const stageOf = (win) => (win.state === 'pending' && win.claimed_at ? 'claimed' : win.state);

function facts(win) {
  const rows = [
    [t('Player'), win.user_id], [t('Award'), prizeOf(win)], [t('Value'), !win.amount && win.award_value], [t('Coupon code'), win.code], ['SKU', win.sku],
    [t('Time'), when(win.created_at)], [t('Claim by'), win.claim_by && when(win.claim_by)], [t('Claimed'), win.claimed_at && when(win.claimed_at)],
    [stages[win.state][0], win.ended_at && when(win.ended_at)], [t('Reason'), win.reason], [t('Draw id'), win.id],
  ].filter(([, value]) => value);
  const list = (pairs) => h('dl.facts', pairs.map(([name, value]) => [h('dt', name), h('dd', typeof value === 'string' ? value : JSON.stringify(value))]));
  // What a winner wrote stands apart, so that it cannot pass for our own record.
  return [list(rows), win.details && [h('h3', t('From the claim')), list(Object.entries(win.details))]];
}

const receiverStates = { ok: [t('Healthy'), 'good'], failing: [t('Failing'), 'warn'], down: [t('Down'), 'bad'], gone: [t('Stopped'), 'bad'] };

function webhookCard(id, status, refresh) {
  const path = strategyPath(id, '/webhook');
  const showSecret = async () => {
    const rotate = await ask({
      title: t('Signing secret'),
      text: t('The receiver checks each event with it.'),
      content: later(async () => h('code', (await get(`${path}/secret`)).secret)),
      more: (close) => button(t('Replace it'), () => close(true), 'risky'),
    });
    if (rotate && (await ask({
      title: t('Replace the signing secret?'), text: t('For a while events are signed with both, so that the receiver can change over.'),
      verb: t('Replace it'), danger: true, run: () => post(`${path}/secret/rotate`),
    }))) await showSecret();
  };
  return card([t('Webhook'), ' ', badge(...receiverStates[status.state])], {
    detail: status.state === 'gone'
      ? `${t('The receiver asked for no more events. They all wait until you start it again or give another URL.')} (${status.last_error})`
      : status.last_error ?? t('Each win is sent to the receiver until it accepts.'),
    actions: [
      status.state !== 'ok' && button(status.state === 'gone' ? t('Start sending again') : t('Retry now'), () => post(`${path}/retry`).then(refresh), 'small resume-webhook'),
      button(t('Signing secret'), showSecret, 'small'), linkButton(t('Dead letters'), '#/dead-letters', 'small'),
    ],
  });
}

export async function winnersPage(visit, { id, version }, frame) {
  if (version === 0) return notPublished(id);
  const { query } = visit;
  const winPath = (win, rest = '') => strategyPath(id, `/wins/${win.id}${rest}`);
  const move = async (win, verb, done, question) => {
    if (!(await ask({ ...question, run: ({ reason }) => post(winPath(win, `/${verb}`), reason ? { reason } : undefined) }))) return;
    toast(done);
    await list.reload();
  };
  const details = (win) => later(async () => h('.stack', facts(await get(winPath(win)))));
  const columns = [
    [t('Player'), (win) => h('a', { href: `#/strategies/${id}/flow?draw=${win.id}` }, win.user_id), 'lead'],
    [t('Award'), (win) => stacked(prizeOf(win), win.code), 'text'],
    [t('Time'), (win) => when(win.created_at), 'tight'],
    [t('State'), (win) => badge(...stages[stageOf(win)])],
    ['', (win) => h('.actions',
      win.state === 'pending' && [
        (!win.claim_by || win.claimed_at) && button(t('Deliver'), () => move(win, 'deliver', t('Delivered'), {
          title: t('Mark this win as delivered?'), content: details(win), verb: t('Mark as delivered'),
        }), 'small deliver'),
        button(t('Void'), () => move(win, 'void', t('Voided'), {
          title: t('Void this win?'), text: t('{player} loses {prize}, and its unit goes back on sale.', { player: win.user_id, prize: prizeOf(win) }),
          content: field(t('Reason'), input('reason', { maxlength: 255 })), verb: t('Void'), danger: true,
        }), 'small risky void'),
      ],
      button(t('Details'), () => ask({ title: t('Details'), content: details(win) }), 'small'))],
  ];

  // Both routes bound their work, so a page before the last may be short.
  const allWins = pagesOf(strategyPath(id, '/wins'), 'wins', () => ({ award_id: query.award, state: query.state }));
  const ownDraws = pagesOf(strategyPath(id, '/draws'), 'draws', () => ({ award_id: query.award, user_id: query.user, order: 'desc' }));
  async function load(cursor) {
    if (!query.user) return allWins(cursor);
    const [draws, next] = await ownDraws(cursor);
    return [draws.filter((draw) => draw.state && (!query.state || [draw.state, stageOf(draw)].includes(query.state))), next];
  }
  const webhook = watched((status) => status.state !== 'none' && webhookCard(id, status, showWebhook), '.stack');
  async function showWebhook() {
    webhook.show(await get(strategyPath(id, '/webhook')));
  }
  const [list, wheel] = await Promise.all([
    paged(load, (rows) => table(columns, rows), (more) => (more ? empty('search', t('None among the latest draws'), t('Go to the next page to look further back.'))
      : query.user || query.award || query.state ? empty('search', t('No win matches'), t('Try fewer filters.'))
        : empty('gift', t('No winners yet'), t('Wins are listed here as they happen.')))),
    get(strategyPath(id, '/awards')), showWebhook(),
  ]);
  frame.watch(showWebhook); // the list holds still, so that no button moves from under the pointer

  const exportWins = linkButton([icon('download'), t('Export CSV')], '', '', { id: 'export', download: '', title: t('The wins that the filters match, with their codes and claim details.') });
  const aimExport = () => (exportWins.href = withQuery(strategyPath(id, '/export'), { state: query.state || Object.keys(stages).join(), user_id: query.user, award_id: query.award }));
  const filter = (values) => {
    visit.remember(values);
    aimExport();
    return list.restart();
  };
  const choice = (name, choices) => select([['', t('All')], ...choices], { name, value: query[name] ?? '', onchange: ({ target }) => target.form.requestSubmit() });
  aimExport();
  return [
    webhook,
    card(t('Winners'), { actions: [exportWins, linkButton(t('Proof bundle'), strategyPath(id, '/export?proof=true'), '', { download: '', title: t('Every draw, for tombola verify.') })] },
      form(filter, 'toolbar',
        field(t('Player'), input('user', { value: query.user })),
        field(t('Award'), choice('award', wheel.awards.map((award) => [award.award_id, award.title]))),
        field(t('State'), choice('state', Object.entries(stages).map(([stage, [text]]) => [stage, text]))),
        submitButton(t('Filter'), '')),
      list),
  ];
}
