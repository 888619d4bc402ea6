import { fill, h } from '../shared/dom.js';
import { icon } from '../shared/icons.js';

export const prizeText = (draw) => (draw.amount ? `${draw.award_title} · ${draw.amount}${draw.unit ? ` ${draw.unit}` : ''}` : draw.award_title);

const mostPagesAtOnce = 5;

/** What stands beside the board: the player's wins, the awards, and the odds. */
export class Panels {
  #wins = h('.panel', { tabindex: 0 });
  #awards = h('.panel', { tabindex: 0 });
  #terms = h('.panel', { tabindex: 0 });
  #version = 0;
  #asked = 0;

  constructor(client, language, t, when, describe) {
    Object.assign(this, { client, language, t, when, describe });
    const section = (name, title, panel, props) => h(`details.${name}`, props, h('summary', title, icon('down')), panel);
    this.element = h('.panels',
      section('wins', t('My prizes'), this.#wins, { open: true }),
      section('awards', t('What you can win'), this.#awards, { open: true }),
      section('terms', t('Odds and rules'), this.#terms, { ontoggle: () => this.#showTerms() }));
  }

  #failure(failure, again) {
    return h('.row', { role: 'alert' }, h('span.quiet', this.describe(failure)), h('button', { type: 'button', onclick: again }, this.t('Try again')));
  }

  showAwards(wheel) {
    const { t } = this;
    const standing = (award) => {
      if (award.capped) return [icon('check'), t('Already won')];
      if (award.locked) return [icon('lock'), award.draws_to_unlock > 0 ? t('Draws to unlock: {count}', { count: award.draws_to_unlock }) : t('Locked')];
      if (award.pity_within === 1) return t('Due on the next draw, if any is left');
      return award.pity_within > 1 && t('Due within {count} draws', { count: award.pity_within });
    };
    fill(this.#awards, h('ul', wheel.awards.map((award) =>
      h('li.row', h('span', award.title, award.subtitle && h('small', award.subtitle)), standing(award) && h('span.tag', standing(award))))));
    if (wheel.version === this.#version) return;
    this.#version = wheel.version;
    this.#showTerms();
  }

  async #showTerms() {
    if (!this.#terms.parentElement.open) return;
    fill(this.#terms, h('p.quiet', this.t('Loading…')));
    try {
      const { text } = await this.client.call(`/disclosure?lang=${this.language}`);
      fill(this.#terms, text.split('\n').map((paragraph) => h('p', paragraph)));
    } catch (failure) {
      fill(this.#terms, this.#failure(failure, () => this.#showTerms()));
    }
  }

  /** Reads back through the draws, most of which may have won nothing, until it has some wins. */
  async showWins(earlier = [], cursor = '') {
    const { t } = this;
    const mine = ++this.#asked;
    const wins = [...earlier];
    let content;
    try {
      let next = cursor;
      for (let page = 0; page === 0 || (next && page < mostPagesAtOnce && wins.length < earlier.length + 10); page++) {
        const answer = await this.client.call(`/draws?order=desc&limit=50${next && `&cursor=${next}`}`);
        wins.push(...answer.draws.filter((draw) => draw.award_id !== null));
        next = answer.next_cursor;
      }
      content = [
        wins.length === 0 && !next ? h('p.quiet', t('Nothing yet. Good luck!')) : h('ul', wins.map((win) => this.#win(win))),
        next && h('p', h('button', { type: 'button', onclick: () => this.showWins(wins, next) }, t('Show earlier prizes'))),
      ];
    } catch (failure) {
      content = this.#failure(failure, () => this.showWins(earlier, cursor));
    }
    if (mine === this.#asked) fill(this.#wins, content);
  }

  #win(win) {
    const { t } = this;
    const claimable = win.state === 'pending' && win.claim_by && !win.claimed_at;
    const state = { delivered: t('Delivered'), lapsed: t('Expired'), voided: t('Cancelled') }[win.state] ?? (win.claimed_at && t('Claimed'));
    const row = h('li.row',
      h('span', prizeText(win), h('small', claimable ? t('Claim by {time}', { time: this.when(win.claim_by) }) : this.when(win.created_at))),
      win.code && h('code', win.code),
      state && h('span.tag', state),
      claimable && h('button.claim', { type: 'button', onclick: ({ currentTarget }) => (currentTarget.replaceWith(this.#claim(win)), row.querySelector('input').focus()) }, t('Claim')));
    return row;
  }

  #claim(win) {
    const { t } = this;
    const note = h('small', { role: 'alert' });
    const line = (label, name, autocomplete) => h('label', label, h('input', { name, autocomplete, maxlength: 300 }));
    const onsubmit = async (event) => {
      event.preventDefault();
      const details = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim()));
      // A claim is final, so one without an address takes a second press.
      const warning = t('No address is given, and it cannot be added later. Press Claim again to go on without one.');
      if (!details.address && note.textContent !== warning) {
        note.textContent = warning;
        return;
      }
      try {
        await this.client.call(`/wins/${win.id}/claim`, { details });
        await this.showWins();
        this.#wins.focus();
      } catch (failure) {
        note.textContent = failure.status === 409 ? t('This prize can no longer be claimed.') : this.describe(failure);
      }
    };
    return h('form', { onsubmit }, h('small', t('If the prize is to be sent to you, tell us where.')),
      line(t('Name'), 'name', 'name'), line(t('Phone'), 'phone', 'tel'), line(t('Address'), 'address', 'street-address'), note, h('button', t('Claim')));
  }
}
