import { fill, h } from '../shared/dom.js';
import { failureNotice } from './failures.js';
import { t } from './text.js';
import { busy, button, submitButton, uniqueID } from './ui.js';

/**
 * Asks before doing something. run is given the fields' values; if it fails the
 * dialog stays open and says why. The answer is run's result (or true), and
 * undefined if the operator cancelled. more makes further buttons from close.
 */
export function ask({ title, text, content, verb, danger, wide, run = () => true, more }) {
  const id = uniqueID();
  const failure = h('div');
  let answer;
  const close = (result) => {
    answer = result;
    dialog.close();
  };
  const submit = verb && submitButton(verb, danger ? 'danger' : 'primary');
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    busy(submit, async () => close((await run(Object.fromEntries(new FormData(event.target)))) ?? true), (error) => {
      fill(failure, failureNotice(error)).scrollIntoView({ block: 'nearest' });
    });
  };
  // What is on its way cannot be called back, so the dialog waits for its outcome.
  const cancel = () => submit?.ariaBusy || close();
  const dialog = h('dialog', { class: wide ? 'wide' : '', 'aria-labelledby': id, oncancel: (event) => submit?.ariaBusy && event.preventDefault() },
    h('form', { onsubmit },
      h('h2', { id }, title),
      h('.body', text && h('p', text), content, failure),
      h('footer', button(verb ? t('Cancel') : t('Done'), cancel), more?.(close), submit)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener('close', () => {
    dialog.remove();
    resolve(answer);
  }));
}
