import { h, sleep } from '../shared/dom.js';
import { calm, indexOf, label, repeated } from './places.js';

const stepTime = 70; // milliseconds, while the answer is on its way

/** The cells round the edge of a square, clockwise, as row and column. */
function edge(side) {
  const run = (cell) => Array.from({ length: side - 1 }, (_, i) => cell(i));
  return [...run((i) => [1, i + 1]), ...run((i) => [i + 1, side]), ...run((i) => [side, side - i]), ...run((i) => [side - i, 1])];
}

/** The nine-grid. With more than eight places it grows to four or five cells a side. */
export class Grid {
  #button;
  #places = [];
  #cells = [];
  #at = -1;
  #waiting;

  constructor(button) {
    this.#button = button;
    this.element = h('.board.grid', button);
  }

  show(places) {
    const side = Math.max(3, Math.ceil(places.length / 4) + 1);
    const spots = edge(side);
    this.#places = repeated(places, spots.length);
    this.#cells.forEach((cell) => cell.remove());
    this.#cells = this.#places.map((place, i) => label(place, { 'aria-hidden': true, style: { 'grid-area': spots[i].join(' / ') } }));
    this.element.style.setProperty('--side', side);
    this.#button.before(...this.#cells); // the button stays put, and so keeps the focus
  }

  start() {
    this.#light(-1);
    if (!calm()) this.#waiting = setInterval(() => this.#step(), stepTime);
  }

  abandon() {
    clearInterval(this.#waiting);
    this.#light(-1);
  }

  async land(id) {
    clearInterval(this.#waiting);
    const count = this.#cells.length;
    const index = indexOf(this.#places, id);
    const steps = calm() ? 0 : 2 * count + ((index - (this.#at % count) + count) % count);
    for (let left = steps; left > 0 && !document.hidden; left--) {
      await sleep(stepTime + 420 / left ** 1.2);
      this.#step();
    }
  }

  rest(id) {
    this.#light(indexOf(this.#places, id));
  }

  #step() {
    this.#light((this.#at + 1) % this.#cells.length);
  }

  #light(index) {
    this.#at = index;
    this.#cells.forEach((cell, i) => cell.classList.toggle('lit', i === index));
  }
}
