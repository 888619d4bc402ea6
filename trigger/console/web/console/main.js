import { fill, h, sleep } from '../shared/dom.js';
import { icon } from '../shared/icons.js';
import { call, get, session } from './api.js';
import { ask } from './dialogs.js';
import { failureNotice } from './failures.js';
import { brand, languageButton, signInAgain, signInPage } from './signin.js';
import { locale, t } from './text.js';
import { button, empty, heading, linkButton, notice, skeleton, toasts } from './ui.js';

/** Each gives a page once its modules have loaded, so that the first page waits for no other's. */
const page = (file, name) => async () => (await import(`./${file}.js`))[name];
const framed = (file, name) => async () => {
  const [frame, inner] = await Promise.all([page('pages/strategy', 'strategyPage')(), page(file, name)()]);
  return frame(inner);
};

const sections = [
  ['', 'wheel', t('Strategies'), {
    '': page('pages/overview', 'overviewPage'),
    new: page('pages/overview', 'templatesPage'),
    'new/*': page('editor/editor', 'newPage'),
    'strategies/*': framed('pages/dashboard', 'dashboardPage'),
    'strategies/*/edit': framed('editor/editor', 'editPage'),
    'strategies/*/flow': framed('pages/flow', 'flowPage'),
    'strategies/*/winners': framed('pages/winners', 'winnersPage'),
    'strategies/*/codes': framed('pages/codes', 'codesPage'),
    'strategies/*/versions': framed('pages/versions', 'versionsPage'),
  }],
  ['inventory', 'box', t('Inventory'), {
    inventory: page('pages/inventory', 'inventoryPage'),
    'inventory/*': page('pages/inventory', 'skuPage'),
    reservations: page('pages/inventory', 'reservationsPage'),
  }],
  ['dead-letters', 'send', t('Dead letters'), { 'dead-letters': page('pages/deadletters', 'deadLettersPage') }],
  ['audit', 'shield', t('Audit'), { audit: page('pages/audit', 'auditPage') }],
  ['log', 'list', t('Admin log'), { log: page('pages/log', 'logPage') }],
];

const loaders = new Map(sections.flatMap(([, , , pages]) => Object.entries(pages)));

const missingPage = () => [heading(t('Page not found')), empty('search', t('There is no such page.'), null, linkButton(t('Strategies'), '#/'))];

const pollEvery = 3000;
const main = h('main', { tabindex: -1 });
const stale = h('.stale', { role: 'status' });
const links = sections.map(([path, name, title]) => h('a', { href: `#/${path}` }, icon(name), title));

/** One stay on one page. Pages are given it, and it ends their polling when they are left. */
class Visit {
  over = false;
  hash = location.hash;
  /** A page with unsaved work replaces this. */
  isDirty = () => false;

  constructor() {
    const [path, search] = location.hash.replace(/^#\/?/, '').split('?');
    const parts = path.split('/');
    this.query = Object.fromEntries(new URLSearchParams(search));
    this.route = parts.map((part, i) => (i === 1 ? '*' : part)).join('/');
    this.encodedSubject = parts[1];
  }

  /** The strategy, template or SKU that the address names. */
  get subject() {
    return decodeURIComponent(this.encodedSubject);
  }

  async poll(refresh) {
    for (await sleep(pollEvery); !this.over; await sleep(pollEvery)) {
      if (document.hidden) continue;
      try {
        await refresh();
        fill(stale);
      } catch {
        if (!this.over && !stale.firstChild) fill(stale, notice('warn', t('Live figures have stopped. Trying again…')));
      }
    }
  }

  /** Keeps filters in the address, so that a reload or a shared link shows the same. */
  remember(change) {
    Object.assign(this.query, change);
    if (this.over) return;
    const search = new URLSearchParams(Object.entries(this.query).filter(([, value]) => value)).toString();
    this.hash = `${this.hash.split('?')[0] || '#/'}${search && `?${search}`}`;
    history.replaceState(null, '', this.hash);
  }

  reload() {
    return show();
  }
}

let visit = null;

async function show() {
  if (visit?.isDirty()) {
    const wanted = location.hash;
    history.replaceState(null, '', visit.hash);
    if (!(await ask({ title: t('Leave without saving?'), text: t('Your changes to this strategy will be lost.'), verb: t('Discard changes'), danger: true }))) return;
    history.replaceState(null, '', wanted);
  }
  const previous = visit;
  if (previous) previous.over = true;
  const mine = (visit = new Visit());
  const section = sections.findIndex(([, , , pages]) => Object.hasOwn(pages, mine.route));
  links.forEach((link, i) => (link.ariaCurrent = i === section ? 'page' : null));
  document.querySelectorAll('dialog:not([aria-label])').forEach((dialog) => dialog.close());
  toasts.querySelectorAll('.bad').forEach((failure) => failure.remove());
  fill(stale);
  main.ariaBusy = 'true';
  // A page that comes at once should not flash a placeholder first.
  const placeholder = setTimeout(() => mine.over || fill(main, skeleton()), 150);
  let content;
  try {
    content = await ((await loaders.get(mine.route)?.()) ?? missingPage)(mine);
  } catch (error) {
    content = [heading(t('This page could not be shown')), failureNotice(error, button(t('Try again'), () => location.reload()))];
  }
  clearTimeout(placeholder);
  if (mine.over) return;
  const title = fill(main, content).querySelector('h1');
  document.title = `${title.textContent} · Tombola`;
  main.ariaBusy = 'false';
  if (previous) title.focus({ preventScroll: true });
  if (previous?.route !== mine.route) scrollTo(0, 0);
}

async function signOut() {
  await call('DELETE', 'session');
  location.reload();
}

document.documentElement.lang = locale;
session.signIn = signInAgain;
const [known] = await Promise.allSettled([get('session'), loaders.get(new Visit().route)?.()]);
Object.assign(session, known.value);
if (!session.signed_in) await signInPage();

fill(document.body,
  button(t('Skip to content'), () => main.focus(), 'skip'),
  h('.shell',
    h('header.side', brand('a', { href: '#/' }), h('nav', { 'aria-label': t('Sections') }, links),
      h('.account', h('small', { title: `Tombola ${session.version}` }, session.actor), languageButton(), button(t('Sign out'), signOut, 'plain small', { id: 'sign-out' }))),
    main),
  stale, toasts);
addEventListener('hashchange', show);
addEventListener('beforeunload', (event) => visit.isDirty() && event.preventDefault());
await show();
// The other pages follow in the background, so that a link need not wait for them.
setTimeout(() => Promise.allSettled([...loaders.values()].map((load) => load())), 1000);
