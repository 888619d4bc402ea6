// /wheel#token=...&layout=grid&pulls=10&lang=zh. A fragment reaches no server and no log.

import { fill, h, remembered } from '../shared/dom.js';
import { languageOf, localeOf, translator } from '../shared/language.js';
import './element.js';
import chinese from './zh.js';

const settings = remembered('sessionStorage', 'tombola wheel');

function show(change) {
  const chosen = { ...settings.get(), ...change };
  settings.set(chosen);
  const language = languageOf(chosen.lang ?? navigator.language);
  const t = translator(language, chinese);
  const isGrid = chosen.layout === 'grid';
  const choice = (id, text, change, lang) => h('button', { id, type: 'button', lang, onclick: () => (show(change), document.getElementById(id).focus()) }, text);
  document.documentElement.lang = localeOf(language);
  fill(document.body,
    h('main', h('tombola-wheel', {
      token: chosen.token ?? '', layout: chosen.layout, pulls: chosen.pulls,
      'ontombola-ready': ({ detail }) => (document.title = detail.wheel.name || 'Tombola'),
    })),
    h('footer',
      choice('layout', isGrid ? t('Show as a wheel') : t('Show as a grid'), { layout: isGrid ? 'wheel' : 'grid' }),
      language === 'zh' ? choice('language', 'English', { lang: 'en' }, 'en') : choice('language', '中文', { lang: 'zh' }, 'zh-CN')));
}

function follow() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (given.token) settings.set(null);
  // A player who shares the address must not share the token.
  history.replaceState(null, '', location.pathname);
  show(given);
}

addEventListener('hashchange', follow);
follow();
