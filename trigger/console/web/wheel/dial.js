import { fill, h, svg } from '../shared/dom.js';
import { calm, indexOf, label, repeated } from './places.js';

const fewestPlaces = 4;
const turnTime = 550; // milliseconds, while the answer is on its way
const bulbs = 24;

const at = (degrees, radius) => [Math.sin((degrees * Math.PI) / 180) * radius, -Math.cos((degrees * Math.PI) / 180) * radius];

/** The round wheel. Its pointer is at the top. */
export class Dial {
  #face = h('.face', { 'aria-hidden': true });
  #places = [];
  #angle = 0;
  #waiting = null;

  constructor(button) {
    const rim = svg('svg.rim', { viewBox: '-100 -100 200 200', 'aria-hidden': true },
      svg('circle.band', { r: 93.5 }),
      Array.from({ length: bulbs }, (_, i) => {
        const [cx, cy] = at((360 / bulbs) * (i + 0.5), 93.5);
        return svg('circle.bulb', { cx, cy, r: 2.2 });
      }));
    const pointer = svg('svg.pointer', { viewBox: '0 0 30 40', 'aria-hidden': true },
      svg('path', { d: 'M15 39 3.5 20a13 13 0 1 1 23 0z' }), svg('circle', { cx: 15, cy: 14, r: 5 }));
    this.element = h('.board.dial', rim, this.#face, pointer, button);
  }

  show(places) {
    this.#places = repeated(places, Math.ceil(fewestPlaces / places.length) * places.length);
    const count = this.#places.length;
    const span = 360 / count;
    const wedge = `M0 0L${at(-span / 2, 100)}A100 100 0 0 1 ${at(span / 2, 100)}z`;
    // With an odd count, two colours would meet themselves.
    const shade = (i) => (count % 2 && i === count - 1 ? 2 : i % 2);
    this.#face.classList.toggle('crowded', count > 8);
    fill(this.#face,
      svg('svg', { viewBox: '-100 -100 200 200' },
        this.#places.map((_, i) => svg('path.wedge', { d: wedge, transform: `rotate(${i * span})`, class: `shade${shade(i)}` }))),
      this.#places.map((place, i) => label(place, { style: { '--turn': `${i * span}deg`, '--count': count } })));
  }

  start() {
    if (calm()) return;
    this.#waiting = this.#face.animate({ rotate: [`${this.#angle}deg`, `${this.#angle + 360}deg`] }, { duration: turnTime, iterations: Infinity });
  }

  /** Leaves the wheel between two places, since it has no result to show. */
  abandon() {
    this.#halt();
    this.#turnTo(180 / this.#places.length);
  }

  async land(id) {
    const from = this.#halt();
    const to = Math.ceil(from / 360) * 360 + 4 * 360 + this.#angleOf(id);
    this.#turnTo(to);
    if (!calm()) await this.#face.animate({ rotate: [`${from}deg`, `${to}deg`] }, { duration: 3600, easing: 'cubic-bezier(.2,.35,.1,1)' }).finished;
  }

  rest(id) {
    this.#turnTo(this.#angleOf(id));
    this.#face.querySelectorAll('.wedge')[indexOf(this.#places, id)].classList.add('lit');
  }

  #angleOf(id) {
    return (-360 * indexOf(this.#places, id)) / this.#places.length;
  }

  #halt() {
    const angle = this.#angle + (360 * (this.#waiting?.currentTime ?? 0)) / turnTime;
    this.#waiting?.cancel();
    this.#waiting = null;
    return angle;
  }

  #turnTo(angle) {
    this.#angle = angle % 360;
    this.#face.style.rotate = `${this.#angle}deg`;
  }
}
