import { fill, h } from '../../shared/dom.js';
import { t } from '../text.js';

/** The strategy as text, with line numbers that mark the problems. */
export class Source {
  #numbers = h('pre.numbers', { 'aria-hidden': true });
  #marks = h('.marks', { 'aria-hidden': true });
  #count = 0;

  constructor(text, changed) {
    this.area = h('textarea', {
      value: text, wrap: 'off', spellcheck: 'false', autocapitalize: 'off', 'aria-label': t('The strategy file'),
      oninput: () => (this.#number(), changed()),
      onscroll: () => this.element.style.setProperty('--scrolled', `${-this.area.scrollTop}px`),
    });
    this.element = h('.card.source', this.#marks, this.#numbers, this.area);
    this.#number();
  }

  #number() {
    const count = this.area.value.split('\n').length;
    if (count !== this.#count) this.#numbers.textContent = Array.from({ length: count }, (_, i) => i + 1).join('\n');
    this.#count = count;
  }

  mark(problems) {
    fill(this.#marks, problems.map(({ line }) => line > 0 && h('i', { style: { '--row': line - 1 } })));
  }

  reveal({ line = 1 }) {
    const lines = this.area.value.split('\n');
    const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.area.scrollTop = (line - 4) * parseFloat(getComputedStyle(this.area).lineHeight);
  }
}
