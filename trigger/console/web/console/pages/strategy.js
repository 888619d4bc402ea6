// What every page of one strategy shares: its heading, its life cycle and its tabs.

import { h } from '../../shared/dom.js';
import { get, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { failureNotice } from '../failures.js';
import { language, t, whenAndWhere } from '../text.js';
import { button, empty, field, input, linkButton, select, toast, watched } from '../ui.js';
import { nameOf, stateBadge } from './glance.js';

const tabs = [
  ['', t('Dashboard')], ['/edit', t('Edit')], ['/flow', t('Rules and players')], ['/winners', t('Winners and deliveries')], ['/codes', t('Codes')], ['/versions', t('Versions')],
];

export const notPublished = (id) => h('.card', empty('wheel', t('This strategy has not been published yet.'),
  t('Players can draw once it is.'), linkButton(t('Edit and publish'), `#/strategies/${id}/edit`, 'primary')));

function openWheel(id) {
  const layouts = [['layout=wheel', t('Wheel')], ['layout=grid', t('Nine-grid')], ['layout=grid&pulls=10', t('Nine-grid with a ten-pull')]];
  return ask({
    title: t('Open the wheel'),
    text: t('Draws made there are real: they take stock and count for the player.'),
    content: [field(t('Player'), input('user', { required: true })), field(t('Layout'), select(layouts, { name: 'layout' }))],
    verb: t('Open the wheel'),
    async run({ user, layout }) {
      const { token } = await post(strategyPath(id, '/tokens'), { user_id: user });
      open(`wheel#token=${token}&${layout}&lang=${language}`, '_blank', 'noopener');
    },
  });
}

function actions({ id, state }, changed) {
  const move = (verb, done, question) => async () => {
    if (!(await ask({ ...question, run: () => post(strategyPath(id, `/${verb}`)) }))) return;
    toast(done);
    await changed();
  };
  if (state === 'draft' || state === 'closed') return [];
  return [
    button(t('Open the wheel'), () => openWheel(id), '', { id: 'open-wheel' }),
    state === 'open'
      ? button(t('Pause'), move('pause', t('Paused'), { title: t('Pause this strategy?'), text: t('Draws are refused until you resume it.'), verb: t('Pause') }), '', { id: 'pause' })
      : button(t('Resume'), move('resume', t('Running'), { title: t('Resume this strategy?'), text: t('Players can draw again at once.'), verb: t('Resume') }), 'primary', { id: 'resume' }),
    button(t('Close'), move('close', t('Closed'), {
      title: t('Close this strategy for good?'),
      text: t('It can never take draws again. Wins stay valid, and stock that nobody won goes back to the inventory.'),
      content: field(t('Type its id, {id}, to confirm', { id }), input('id', { required: true, pattern: id, inputmode: 'numeric' })),
      verb: t('Close for good'),
      danger: true,
    }), 'risky', { id: 'close' }),
  ];
}

/** Puts a page inside the frame. The page is given the visit, the strategy at a glance, and ways to watch and refresh that. */
export const strategyPage = (page) => async (visit) => {
  const id = visit.subject;
  const watchers = [];
  const refresh = async () => {
    const now = await get(strategyPath(id, '/overview'));
    top.show({ ...now, recent: null, draws: null, wins: null, draws_per_minute: null, stock_left: null, paid: null });
    await Promise.all(watchers.map((watcher) => watcher(now)));
    return now;
  };
  const top = watched((glance) => h('header.heading',
    h('div',
      h('.title', h('h1', { tabindex: -1 }, nameOf(glance)), stateBadge(glance)),
      h('p.muted', [
        `#${glance.id}`,
        glance.version > 0 && t('Version {number}', { number: glance.version }),
        glance.scheduled && t('Starts {time}', { time: whenAndWhere(glance.starts_at) }),
        glance.ends_at && t('Ends {time}', { time: whenAndWhere(glance.ends_at) }),
      ].filter(Boolean).join(' · '))),
    h('.actions', actions(glance, refresh))));
  const glance = await refresh();
  const content = await page(visit, glance, { refresh, watch: (watcher) => watchers.push(watcher) })
    .catch((error) => failureNotice(error, button(t('Try again'), () => visit.reload())));
  visit.poll(refresh);
  return [
    top,
    h('nav.tabs', { 'aria-label': t('Strategy') }, tabs.map(([rest, title]) =>
      h('a', { href: `#/strategies/${glance.id}${rest}`, 'aria-current': visit.route === `strategies/*${rest}` ? 'page' : null }, title))),
    content,
  ];
};
