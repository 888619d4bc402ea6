import { fill, h } from '../../shared/dom.js';
import { call, exchange, get, post, strategyPath } from '../api.js';
import { ask } from '../dialogs.js';
import { failureNotice } from '../failures.js';
import { oddsTable } from '../odds.js';
import { language, number, problemText, t, titlesOf } from '../text.js';
import { badge, button, card, empty, heading, linkButton, segmented, select, skeleton, toast } from '../ui.js';
import { fileOf, Form } from './form.js';
import { templates } from './templates.js';
import { Source } from './yaml.js';

const mostProblemsListed = 50;
const typingPause = 250; // milliseconds

/** One strategy being edited, as a form or as YAML. Only the server judges it. */
class Editor {
  #form = null;
  #source = null;
  #problems = [];
  #stage = 0;
  #checking = new AbortController();
  #checkDue;
  #dirty = false;
  #body = h('div');
  #faults = h('div');
  #odds = h('div', skeleton());
  #status = h('.badges', { role: 'status' });

  /** etag is null for a strategy that has never been saved, and live for one that has never been published. */
  constructor(visit, draft, etag = null, live = null) {
    Object.assign(this, { visit, draft, etag, savedID: String(draft.id) });
    this.isAhead = Boolean(etag) && JSON.stringify(draft) !== JSON.stringify(live);
    this.givenIDs = [...draft.awards ?? [], ...live?.awards ?? []].map(({ id }) => id);
    this.#check(); // the server works while the form is built
    visit.isDirty = () => this.#dirty;
    this.element = [
      h('.commands',
        segmented(t('Edit as'), [['form', t('Form')], ['yaml', 'YAML']], 'form', (mode) => this.#switchTo(mode)),
        this.#status,
        h('.actions',
          button(t('Save draft'), () => this.#saveDraft(), '', { id: 'save' }),
          button(t('Review and publish'), () => this.#publish(), 'primary', { id: 'publish' }))),
      h('.editor', this.#body, h('aside.stack', this.#faults, card(t('True odds'), { detail: t('While stock lasts, before the blacklist, caps and pity.') }, this.#odds))),
    ];
    this.#showForm();
  }

  get #file() {
    return this.#source?.area.value ?? fileOf(this.draft);
  }

  /** Until the first save, the file may choose another id. */
  get #id() {
    const typed = this.#source ? this.#file.match(/^id:\s*(\d+)/m)?.[1] : String(this.draft.id).trim();
    return !this.etag && /^[1-9]\d{0,14}$/.test(typed) ? typed : this.savedID;
  }

  #changed = () => {
    this.#dirty = true;
    this.#callOffCheck();
    this.#odds.classList.add('outdated');
    this.#checkDue = setTimeout(() => this.visit.over || this.#check(), typingPause);
  };

  #callOffCheck() {
    clearTimeout(this.#checkDue);
    this.#checking.abort();
  }

  #showForm() {
    this.#source = null;
    this.#form = new Form(this.draft, { isNew: !this.etag, givenIDs: this.givenIDs, changed: this.#changed });
    fill(this.#body, this.#form.element);
  }

  async #switchTo(mode) {
    if ((mode === 'yaml') === Boolean(this.#source)) return true;
    let converted;
    try {
      converted = await post(strategyPath(this.#id, '/convert'), this.#file);
    } catch (error) {
      if (error.status !== 422) throw error;
      await ask({ title: t('Mend this before you switch'), content: failureNotice(error) });
      return false;
    }
    if (mode === 'yaml') {
      this.#source = new Source(converted.yaml, this.#changed);
      fill(this.#body, this.#source.element);
    } else {
      this.draft = converted.strategy;
      this.#showForm();
    }
    await this.#check();
    return true;
  }

  /** Shows the problems or the odds, and gives the strategy if it has no problem. */
  async #check() {
    this.#callOffCheck();
    const { signal } = (this.#checking = new AbortController());
    let checked;
    try {
      checked = await call('POST', strategyPath(this.#id, '/check'), { body: this.#file, query: { lang: language }, signal });
    } catch (error) {
      if (signal.aborted) return null;
      this.#showProblems(error.problems ?? []);
      if (!error.problems?.length) fill(this.#faults, failureNotice(error, button(t('Try again'), () => this.#check())));
      if (this.#odds.querySelector('.skeleton')) fill(this.#odds, h('p.inset.muted', t('Shown once the problems are mended.')));
      return null;
    }
    this.#showProblems([]);
    this.#showOdds(checked.odds.stages);
    return checked.strategy;
  }

  #showOdds(stages) {
    const odds = oddsTable();
    const show = (stage) => odds.show(stages[(this.#stage = Math.min(stage, stages.length - 1))].awards);
    show(this.#stage);
    this.#odds.classList.remove('outdated');
    fill(this.#odds, stages.length > 1 && h('.inset', select(stages.map(({ label }, i) => [i, label]), {
      'aria-label': t('For which players'), value: this.#stage, onchange: ({ target }) => show(Number(target.value)),
    })), odds);
  }

  #showProblems(problems) {
    this.#problems = problems;
    const title = t('Problems: {count}', { count: number(problems.length) });
    fill(this.#status, problems.length > 0 && h('button.badge.bad', { type: 'button', onclick: () => this.#goTo(problems[0]) }, title),
      this.#dirty ? badge(t('Not saved'), 'warn') : this.isAhead && badge(t('Saved, not published'), 'info'));
    fill(this.#faults, problems.length > 0 && card(title, {}, h('ul.faults', problems.slice(0, mostProblemsListed).map((problem) =>
      h('li', h('button', { type: 'button', onclick: () => this.#goTo(problem) },
        h('code', this.#source && problem.line ? t('Line {number}', { number: problem.line }) : problem.path), problemText(problem)))))));
    (this.#source ?? this.#form).mark(problems);
  }

  #goTo(problem) {
    (this.#source ?? this.#form).reveal(problem);
  }

  /** Gives the checked strategy, or takes the operator to its first problem. */
  async #sound() {
    const strategy = await this.#check();
    if (!strategy && this.#problems.length > 0) this.#goTo(this.#problems[0]);
    return strategy;
  }

  async #store() {
    const id = this.#id;
    const file = this.#file;
    const headers = this.etag ? { 'If-Match': this.etag } : { 'If-None-Match': '*' };
    this.etag = (await exchange('PUT', strategyPath(id), { body: file, headers })).etag;
    this.savedID = id;
    this.isAhead = true;
    this.#dirty = file !== this.#file;
  }

  /** Returns true if the operator chose to save over the other's work. */
  async #resolveConflict() {
    if (!this.etag) {
      this.#showProblems([{ path: 'id', line: 1, message: t('Another strategy has this id.') }]);
      this.#goTo(this.#problems[0]);
      return false;
    }
    const { explainConflict } = await import('./conflict.js');
    const { choice, etag } = await explainConflict(this.#id, this.#file);
    if (choice === 'mine') this.etag = etag;
    if (choice === 'theirs') {
      this.#dirty = false;
      await this.visit.reload();
    }
    return choice === 'mine';
  }

  async #saveDraft() {
    if (!(await this.#sound())) return;
    try {
      await this.#store();
    } catch (error) {
      if (error.status !== 412) throw error;
      if (await this.#resolveConflict()) await this.#saveDraft();
      return;
    }
    toast(t('Saved. Players see no change until you publish.'));
    this.#showProblems([]);
    if (this.visit.route === 'new/*') location.replace(`#/strategies/${this.savedID}/edit`);
  }

  async #publish() {
    const strategy = await this.#sound();
    if (!strategy) return;
    const { review } = await import('./review.js');
    const outcome = await review({
      id: this.#id, file: this.#file, titles: titlesOf(strategy.awards), title: t('Review and publish'), forecastOf: strategy,
      store: async () => (await this.#store(), this.etag),
    });
    if (outcome === 'published') location.hash = `#/strategies/${this.savedID}`;
    else if (outcome === 'conflict' && (await this.#resolveConflict())) await this.#publish();
  }
}

export async function newPage(visit) {
  const template = Object.hasOwn(templates, visit.subject) ? templates[visit.subject] : templates.wheel;
  const { strategies } = await get('v1/overview', { limit: 1 });
  const editor = new Editor(visit, { id: (strategies[0]?.id ?? 0) + 1, ...structuredClone(template.strategy) });
  return [heading(t('New strategy'), template.title), editor.element];
}

export async function editPage(visit, { id, state, version }) {
  if (state === 'closed') {
    return h('.card', empty('lock', t('This strategy is closed for good.'), t('Its rules can no longer change.'), linkButton(t('Download its file'), strategyPath(id, '/file'), '', { download: `${id}.yaml` })));
  }
  // A preview would also tell whether the rows are live, but it rehearses an assembly, which holds back draws.
  const [{ body, etag }, live] = await Promise.all([exchange('GET', strategyPath(id)), version > 0 ? get(strategyPath(id, `/versions/${version}`)) : null]);
  return new Editor(visit, { ...body, state: undefined, version: undefined }, etag, live).element;
}
