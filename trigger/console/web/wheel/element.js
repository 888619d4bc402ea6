// <tombola-wheel token="..." layout="wheel|grid" pulls="10" lang="zh">

import { fill, h } from '../shared/dom.js';
import { languageOf, localeOf, translator } from '../shared/language.js';
import { Client } from './client.js';
import { Dial } from './dial.js';
import { Grid } from './grid.js';
import { Panels, prizeText } from './panels.js';
import { calm, placesOf } from './places.js';
import chinese from './zh.js';

const server = new URL('../../', import.meta.url);

/** Why a player cannot draw, in their words. */
function explain(code, wheel, t, when) {
  switch (code) {
    case 'no_draws_left':
      if (wheel?.draws_left > 0) return t('You do not have that many draws left.');
      return wheel?.next_free_at ? t('No draws left. Come back {time}.', { time: when(wheel.next_free_at) }) : t('You have no draws left.');
    case 'not_started':
      return wheel?.starts_at ? t('Starts {time}.', { time: when(wheel.starts_at) }) : t('This draw has not started yet.');
    case 'not_assembled':
      return t('This draw has not started yet.');
    case 'paused':
      return t('This draw is paused. Please come back later.');
    case 'ended':
    case 'closed':
      return t('This draw has ended.');
    case 'token_expired':
      return t('This page has expired. Open it again from where you found it.');
    case 'invalid_token':
    case 'unauthorized':
    case 'forbidden':
    case 'no_limits':
    case 'strategy_not_found':
      return t('This link is not valid. Open it again from where you found it.');
    default:
      return t('We could not reach the server.');
  }
}

function confetti() {
  const between = (low, high) => low + Math.random() * (high - low);
  const burst = h('.confetti', { 'aria-hidden': true }, Array.from({ length: 44 }, () => h('i', {
    style: { '--x': `${between(-48, 48)}cqw`, '--y': `${between(-48, 40)}cqw`, '--spin': `${between(-600, 600)}deg`, '--hue': between(0, 360) },
  })));
  burst.addEventListener('animationend', () => burst.remove());
  return burst;
}

/** One player at one strategy, in one layout and language. */
class Game {
  #wheel = null;
  #busy = false;
  #title = h('h2');
  #left = h('p.left');
  #result = h('.result', { role: 'status' });
  #note = h('p.note', { role: 'status' });
  #button = h('button.go', { type: 'button', onclick: () => this.#press(this.#button, 1) });
  #many = h('button.many', { type: 'button', onclick: () => this.#press(this.#many, this.pulls) });

  constructor(client, { layout, pulls, language }, emit) {
    const t = translator(language, chinese);
    const when = (time) => new Date(time).toLocaleString(localeOf(language), { dateStyle: 'medium', timeStyle: 'short' });
    Object.assign(this, { client, pulls, emit, t, when });
    this.verb = layout === 'grid' ? t('Draw') : t('Spin');
    this.board = layout === 'grid' ? new Grid(this.#button) : new Dial(this.#button);
    this.panels = new Panels(client, language, t, when, (failure) => this.#describe(failure));
    this.element = h('.game', { lang: localeOf(language) }, h('p.notice', { role: 'status' }, t('Loading…')));
  }

  /** Shows the wheel, and picks up a draw that a reload or an expired token cut short. */
  async open() {
    if (this.#busy) return;
    try {
      await this.#load();
    } catch (failure) {
      fill(this.element, h('.notice', { role: 'alert' }, h('p', this.#describe(failure)),
        failure.passing && h('button.many', { type: 'button', onclick: () => this.open() }, this.t('Try again'))));
      return;
    }
    if (this.#busy) return;
    this.board.show(placesOf(this.#wheel, this.t));
    this.#showStanding();
    if (!this.element.contains(this.#title)) {
      fill(this.element,
        h('section.stage', this.#title, this.#left, h('.frame', this.board.element), this.pulls > 1 && this.#many, h('.outcome', this.#result, this.#note)),
        this.panels.element);
    }
    this.panels.showWins();
    this.emit('ready', { wheel: this.#wheel });
    if (this.client.unfinished) await this.#play();
  }

  async #load() {
    this.#wheel = await this.client.call('/awards');
  }

  #describe(failure) {
    if (failure.code === 'token_expired') this.emit('expired');
    return explain(failure.code, this.#wheel, this.t, this.when);
  }

  #showStanding(note) {
    const { t } = this;
    const wheel = this.#wheel;
    const unfinished = !this.#busy && this.client.unfinished;
    this.#title.textContent = wheel.name;
    this.#left.textContent = t('Draws left: {count}', { count: wheel.draws_left });
    this.#button.textContent = unfinished ? t('Retry') : this.verb;
    this.#many.textContent = t('Draw ×{count}', { count: this.pulls });
    // A disabled button would drop the keyboard's focus.
    this.#button.ariaDisabled = this.#busy || !(wheel.can_draw || unfinished);
    this.#many.ariaDisabled = this.#busy || unfinished || !wheel.can_draw || wheel.draws_left < this.pulls;
    this.#note.textContent = note ?? (wheel.can_draw || this.#busy ? '' : explain(wheel.refusal, wheel, t, this.when));
    this.element.classList.toggle('busy', this.#busy);
    this.panels.showAwards(wheel);
  }

  /** A button that cannot draw looks again, since a new day or a grant may have come. */
  #press(button, count) {
    return button.ariaDisabled === 'true' ? this.open() : this.#play(count);
  }

  async #play(count) {
    const { t, client, board } = this;
    this.#busy = true;
    this.#showStanding();
    fill(this.#result);
    board.show(placesOf(this.#wheel, t));
    board.start();
    let note;
    try {
      const draws = await client.draw(count, () => (this.#note.textContent = t('The connection is slow. Still trying…')));
      this.#note.textContent = '';
      const before = this.#wheel;
      // The result stands even if this fails; the standing then catches up on the next draw.
      const loading = this.#load().catch(() => {});
      const last = draws.findLast((draw) => draw.award_id !== null) ?? draws.at(-1);
      if (last.version !== before.version) await loading;
      board.show(placesOf(last.version === before.version ? before : this.#wheel, t, last));
      await Promise.all([board.land(last.award_id), loading]);
      board.show(placesOf(this.#wheel, t, last)); // the draw may have opened a lock
      board.rest(last.award_id);
      this.#announce(draws);
      client.finish();
    } catch (failure) {
      board.abandon();
      if (failure.status === 409) await this.#load().catch(() => {});
      note = failure.passing ? t('No answer yet. Press Retry: it will not cost another draw.') : this.#describe(failure);
    }
    this.#busy = false;
    this.#showStanding(note);
  }

  #announce(draws) {
    const { t } = this;
    const wins = draws.filter((draw) => draw.award_id !== null);
    fill(this.#result, wins.length === 0
      ? h('.ticket', h('strong', t('No luck this time')), h('span', t('Thanks for playing.')))
      : h('.ticket.won', h('span', t('You won')), wins.length === 1
        ? [h('strong', prizeText(wins[0])), wins[0].code && h('code', wins[0].code)]
        : h('ul', wins.map((win) => h('li', prizeText(win))))));
    if (wins.length > 0 && !calm()) this.board.element.append(confetti());
    this.panels.showWins();
    this.emit('draw', { draws });
  }
}

class TombolaWheel extends HTMLElement {
  static observedAttributes = ['token', 'layout', 'pulls', 'lang'];
  #slot = h('div', { hidden: true });
  #game = null;
  #settings = '';
  #due = false;

  constructor() {
    super();
    const reveal = () => (this.#slot.hidden = false);
    const styles = h('link', { rel: 'stylesheet', href: new URL('wheel.css', import.meta.url).href, onload: reveal, onerror: reveal });
    this.attachShadow({ mode: 'open' }).append(styles, this.#slot);
  }

  /** Reads the player's draws and locks again, as after a grant. */
  refresh() {
    return this.#game?.open();
  }

  connectedCallback() {
    this.attributeChangedCallback();
  }

  attributeChangedCallback() {
    if (this.#due) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      if (this.isConnected) this.#start();
    });
  }

  #start() {
    const token = this.getAttribute('token');
    const language = languageOf(this.closest('[lang]')?.lang ?? navigator.language);
    const t = translator(language, chinese);
    const options = { layout: this.getAttribute('layout'), pulls: Math.min(parseInt(this.getAttribute('pulls'), 10) || 1, 100), language };
    let client;
    try {
      client = new Client(server, token);
    } catch (failure) {
      this.#game = null;
      fill(this.#slot, h('.game', h('p.notice', { role: 'status' }, token === null ? t('Loading…') : explain(failure.code, null, t))));
      return;
    }
    // A fresh token for the same player must not interrupt a spin.
    const settings = JSON.stringify([client.player, options]);
    if (this.#game && settings === this.#settings) {
      this.#game.client.token = token;
    } else {
      const emit = (name, detail) => this.dispatchEvent(new CustomEvent(`tombola-${name}`, { detail, bubbles: true, composed: true }));
      this.#settings = settings;
      this.#game = new Game(client, options, emit);
      fill(this.#slot, this.#game.element);
    }
    this.#game.open();
  }
}

if (!customElements.get('tombola-wheel')) customElements.define('tombola-wheel', TombolaWheel);
