import { fill, h } from '../shared/dom.js';
import { post, session } from './api.js';
import { failureNotice } from './failures.js';
import { chosenLanguage, language, t } from './text.js';
import { button, field, form, input, submitButton } from './ui.js';

export const brand = (tag, props = {}) => h(`${tag}.brand`, props, h('img', { src: new URL('../shared/icon.svg', import.meta.url).href, alt: '', width: 28, height: 28 }), 'Tombola');

export function languageButton() {
  const [other, name] = language === 'zh' ? ['en', 'English'] : ['zh', '中文'];
  return button(name, () => {
    chosenLanguage.set(other);
    location.reload();
  }, 'plain small', { lang: other, id: 'language' });
}

function keyForm(title, signedIn) {
  const failure = h('div');
  const submit = async ({ key }) => {
    try {
      Object.assign(session, await post('session', { key }));
      signedIn();
    } catch (error) {
      fill(failure, failureNotice(error));
    }
  };
  return form(submit, 'signin', brand('p'), h('h1', title),
    field(t('Admin key'), input('key', { type: 'password', autocomplete: 'current-password', required: true }),
      t('The value of TOMBOLA_ADMIN_KEY, or the key that the server printed when it started.')),
    failure, submitButton(t('Sign in')));
}

export const signInPage = () => new Promise((resolve) => {
  fill(document.body, h('main.gate', h('.card', keyForm(t('Sign in to the console'), resolve)), languageButton())).querySelector('input').focus();
});

let asking = null;

/** Asks for the key over the page, which keeps whatever was being edited. */
export function signInAgain() {
  asking ??= new Promise((resolve) => {
    const title = t('Your session has ended');
    const done = () => {
      dialog.remove();
      asking = null;
      resolve();
    };
    const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.showModal() }, keyForm(title, done));
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
