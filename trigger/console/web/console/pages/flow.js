// The rules as diagrams, and the way that any one draw went through them.

import { h, newID } from '../../shared/dom.js';
import { get, pagesOf, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { chainDiagram, treeDiagram } from '../flowchart.js';
import { oddsTable } from '../odds.js';
import { paged, sliced, table } from '../tables.js';
import { language, number, prizeOf, t, titlesOf, when } from '../text.js';
import { button, card, countInput, empty, field, form, input, later, muted, notice, submitButton, toast } from '../ui.js';
import { notPublished } from './strategy.js';

const address = (id, query) => `#/strategies/${id}/flow?${new URLSearchParams(query)}`;

function diagrams(strategy, draw) {
  const titles = titlesOf(strategy.awards);
  const walked = (tree) => Boolean(draw?.steps.some((step) => step.tree === tree.id));
  const trees = (strategy.trees ?? []).toSorted((a, b) => walked(b) - walked(a));
  const treeCard = (tree) => {
    const users = strategy.awards.filter((award) => award.tree === tree.id).map(({ title }) => title);
    const detail = users.length === 0 ? t('No award uses it.') : users.slice(0, 6).join(', ') + (users.length > 6 ? ', …' : '');
    return card(t('Tree {id}', { id: tree.id }), { detail }, treeDiagram(tree, titles, draw?.steps));
  };
  return h('.pair',
    card(t('Chain'), { detail: draw ? t('As of version {number}, which decided this draw.', { number: draw.version }) : t('Every draw starts at the top.') },
      chainDiagram(strategy, titles, draw?.steps, draw)),
    trees.length > 0 ? sliced(3, (some) => h('.stack', some.map(treeCard))).show(trees)
      : card(t('Trees'), {}, empty('list', t('No trees'), t('A picked award is given whenever it is in stock.'))));
}

const explanation = (draw) => card(t('Draw {number} of {player}', { number: number(draw.number), player: draw.user_id }), { detail: `${when(draw.created_at)} · ${draw.draw_id}` },
  h('.inset.stack',
    h('strong', draw.summary),
    draw.mismatch && notice('bad', [t('The stored record differs from its replay:'), ' ', draw.mismatch]),
    h('ol.steps', draw.steps.map((step) => h('li', step.text))),
    draw.attributes && h('p', muted(t('Attributes'), ' '), h('code', JSON.stringify(draw.attributes)))));

function grant(id, user) {
  const requestID = newID(); // one for the dialog, so that trying again grants once
  return ask({
    title: t('Grant draws to {player}', { player: user }),
    text: t('They are spent after the free ones, and cannot be taken back.'),
    content: field(t('Draws'), countInput('count', { value: 1 })),
    verb: t('Grant'),
    run: ({ count }) => post(strategyPath(id, '/grants'), { user_id: user, request_id: requestID, count: BigInt(count) }),
  });
}

async function player(visit, id, user, shownDraw) {
  const columns = [
    ['#', (draw) => number(draw.number), 'tight'],
    [t('Outcome'), (draw) => h('a', { href: address(id, { user, draw: draw.id }), 'aria-current': draw.id === shownDraw }, prizeOf(draw)), 'text'],
    [t('Time'), (draw) => muted(when(draw.created_at))],
  ];
  const [seat, history] = await Promise.all([
    get(strategyPath(id, '/awards'), { user_id: user }),
    paged(pagesOf(strategyPath(id, '/draws'), 'draws', () => ({ user_id: user, order: 'desc', limit: 6 })),
      (rows) => table(columns, rows, 'history'), () => empty('search', t('This player has not drawn'), t('Ids are compared exactly, capitals included.'))),
  ]);
  const showOdds = () => ask({
    title: t('Odds of the next draw'),
    text: t('With the stock as it is now, and no attributes.'),
    content: later(async () => oddsTable().show((await get(strategyPath(id, '/odds'), { user_id: user })).awards)),
  });
  const giveDraws = async () => {
    if (!(await grant(id, user))) return;
    toast(t('Draws granted.'));
    await visit.reload();
  };
  return card(t('Player {id}', { id: user }), {
    detail: t('Draws made: {made} · left: {left}', { made: number(seat.draws_made), left: seat.draws_left === null ? t('Unlimited') : number(seat.draws_left) }),
    actions: [button(t('Odds'), showOdds, 'small'), seat.state !== 'closed' && button(t('Grant draws'), giveDraws, 'small', { id: 'grant' })],
  }, history);
}

export async function flowPage(visit, { id, version }) {
  if (version === 0) return notPublished(id);
  const { query } = visit;
  const drawID = query.draw ?? (query.user && (await get(strategyPath(id, '/draws'), { user_id: query.user, order: 'desc', limit: 1 })).draws[0]?.id);
  let draw;
  try {
    if (drawID) draw = await get(strategyPath(id, `/draws/${encodeURIComponent(drawID)}/explanation`), { lang: language });
  } catch (error) {
    if (error.status !== 404 && error.status !== 422) throw error;
  }
  const user = draw?.user_id ?? query.user;
  const [strategy, playerCard] = await Promise.all([get(strategyPath(id, `/versions/${draw?.version ?? version}`)), user && player(visit, id, user, drawID)]);
  const lookUp = (name, label, control) => form((values) => (location.hash = address(id, { [name]: name === 'draw' ? values.draw.trim() : values.user })), 'lookup',
    field(label, control), submitButton(t('Look up'), ''));
  return [
    h('.card.toolbar',
      lookUp('user', t('Player'), input('user', { value: user, required: true })),
      lookUp('draw', t('Draw id'), countInput('draw', { value: drawID || '' }))),
    drawID && !draw ? notice('warn', t('There is no such draw.')) : null,
    user ? h('.pair', playerCard, draw && explanation(draw)) : null,
    diagrams(strategy, draw),
  ];
}
