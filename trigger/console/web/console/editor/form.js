// The strategy as a form. Every value stays the text that was typed: the server
// reads it as it reads a file, and its problems are shown at their paths.

import { fill, h } from '../../shared/dom.js';
import { icon } from '../../shared/icons.js';
import { ask } from '../dialogs.js';
import { treeDiagram } from '../flowchart.js';
import { sliced } from '../tables.js';
import { problemText, t, titlesOf } from '../text.js';
import { button, card, field, iconButton, input, refill, searchBox, segmented, select } from '../ui.js';
import { labels, rules } from './labels.js';
import { newTree } from './templates.js';

const numeric = { inputmode: 'decimal' };

/** The fields of an award that are under More settings. */
const folded = ['subtitle', 'amount', 'cost', 'unit', 'value', 'tree', 'max_per_user', 'pity', 'release', 'sku', 'claim_within', 'codes'];

/** A browser measures every option of a list, so a longer one gets its options only when it is reached for. */
const mostOptionsAhead = 50;

/** A part of the form that problems at or below path are shown in. */
const group = (path, selector, ...content) => h(selector, { 'data-path': path }, content, h('small.problem'));

export class Form {
  #draft;
  #changed;
  #givenIDs;
  #problems = [];
  #expanded = new WeakSet();
  #search = '';
  #general = h('.stack');
  #zones = h('datalist', { id: 'zones' });
  #budgets = h('.fields');
  #links = h('div');
  #awards = sliced(20, (rows) => this.#afterDrawing(rows.map((index) => this.#award(index))));
  #trees = sliced(5, (trees, start) => this.#afterDrawing(trees.map((tree, i) => this.#tree(tree, start + i))));

  /** givenIDs are awards that may have been won. changed is told of each edit. */
  constructor(draft, { isNew, givenIDs, changed }) {
    this.#draft = draft;
    this.#changed = changed;
    this.#givenIDs = givenIDs;
    this.isNew = isNew;
    draft.limits ??= {};
    for (const list of ['awards', 'chain', 'trees']) draft[list] ??= [];
    this.rate = draft.awards.some((award) => award.chance) ? 'chance' : 'weight';
    const add = (text, action, id) => button([icon('plus'), text], action, 'small', { id });
    this.searchBox = searchBox(t('Find an award'), '', (text) => this.#find(text));
    this.element = h('.stack', this.#zones, this.#general,
      card(t('Awards'), { detail: t('In the order that the wheel shows them.'), actions: add(t('Add an award'), () => this.#addAward(), 'add-award') },
        h('.toolbar', this.searchBox,
          segmented(t('Odds'), [['weight', t('Weights')], ['chance', t('Chances in %')]], this.rate, (rate) => this.#useRate(rate))),
        group('awards', '.list', this.#awards)),
      card(t('Chain'), { detail: t('Rules that run in order before the pick. The first that takes over decides the draw.'), actions: add(t('Add a rule'), () => this.#addLink(), 'add-link') },
        group('chain', '.list', this.#links)),
      card(t('Trees'), { detail: t('A tree decides what becomes of an award once it is picked.'), actions: add(t('Add a tree'), () => this.#addTree(), 'add-tree') },
        group('trees', '.list', this.#trees)));
    this.#draw();
  }

  /** Shows each problem at its field, now and whenever that comes into view. */
  mark(problems) {
    this.#problems = problems;
    this.element.querySelectorAll('.problem').forEach((note) => (note.textContent = ''));
    this.element.querySelectorAll('[aria-invalid]').forEach((control) => (control.ariaInvalid = null));
    for (const problem of problems) {
      const [, award, name] = problem.path?.match(/^(awards\[\d+\])\.(\w+)/) ?? [];
      if (folded.includes(name)) this.#placeOf(award)?.querySelector('details').unfold();
      const place = this.#placeOf(problem.path);
      place?.querySelector(':scope > .problem').append(`${problemText(problem)}\n`);
      place?.querySelector(':scope > :is(input, select, textarea)')?.setAttribute('aria-invalid', true);
    }
  }

  /** Puts the focus in the field at a path, wherever its page is. */
  reveal({ path = '' }) {
    const [, list, index] = path.match(/^(awards|trees)\[(\d+)\]/) ?? [];
    if (list === 'trees') this.#trees.reveal(Number(index));
    if (list === 'awards' && this.#draft.awards[index]) {
      this.#expanded.add(this.#draft.awards[index]);
      this.#find((this.searchBox.lastChild.value = ''));
      this.#awards.reveal(Number(index));
    }
    this.#placeOf(path)?.querySelector('input, select, textarea')?.focus();
  }

  /** The field at a path, or else the nearest part of the form that holds it. */
  #placeOf(path) {
    for (let at = path; at; at = at.slice(0, Math.max(at.lastIndexOf('.'), at.lastIndexOf('['), 0))) {
      const place = this.element.querySelector(`[data-path="${CSS.escape(at)}"]`);
      if (place) return place;
      if (at.endsWith(']') && !at.includes('.')) break; // an item on another page
    }
    return null;
  }

  #afterDrawing(content) {
    queueMicrotask(() => this.mark(this.#problems));
    return content;
  }

  #draw() {
    refill(this.#general, this.#basics());
    this.#find(this.#search);
    refill(this.#links, this.#draft.chain.map((link, i) => this.#link(link, i)));
    this.#trees.show(this.#draft.trees);
  }

  /** For an edit that changes what other fields offer. */
  #restructure(edit) {
    edit?.();
    this.#draw();
    this.#changed();
  }

  #find(text) {
    this.#search = text;
    const wanted = text.trim().toLowerCase();
    this.#awards.show(this.#draft.awards.flatMap((award, i) => (`${award.id} ${award.title ?? ''}`.toLowerCase().includes(wanted) ? [i] : [])));
  }

  /** Gives makers of the fields of one object, whose paths start with prefix. */
  #fieldsOf(object, prefix) {
    const bound = (name, control, { label = labels[prefix + name] ?? labels[name], hint, read = () => control.value, after, wide }) => {
      control.addEventListener('input', () => {
        object[name] = read();
        after?.();
        this.#changed();
      });
      const element = field(label, control, hint);
      element.dataset.path = prefix + name;
      element.classList.toggle('wide', Boolean(wide));
      return element;
    };
    return {
      text: (name, { props, ...options } = {}) => bound(name, input(null, { value: object[name] ?? '', ...props }), options),
      area: (name, { props, ...options }) => bound(name, h('textarea.mono', { rows: 2, spellcheck: 'false', value: object[name] ?? '', ...props }), options),
      /** choices is called again on focus, since other fields may have changed them. */
      choice(name, choices, options = {}) {
        const control = select([], {});
        const offer = (most = Infinity) => {
          const current = String(object[name] ?? options.otherwise ?? '');
          const isCurrent = ([value]) => String(value) === current;
          const offered = choices().filter((each, i) => i < most || isCurrent(each));
          if (!offered.some(isCurrent)) offered.push([current, current]);
          fill(control, [...select(offered).children]).value = current;
        };
        control.addEventListener('focus', () => offer());
        control.addEventListener('pointerdown', () => offer(), { once: true }); // a phone may open its list before the focus comes
        offer(mostOptionsAhead);
        return bound(name, control, options);
      },
    };
  }

  #basics() {
    const draft = this.#draft;
    const { text, choice } = this.#fieldsOf(draft, '');
    const limit = (name) => this.#fieldsOf(draft.limits, 'limits.').text(name, { props: { ...numeric, placeholder: t('No limit') } });
    const moment = { props: { placeholder: 'YYYY-MM-DD hh:mm' } };
    const offerZones = () => fill(this.#zones, ['UTC', ...Intl.supportedValuesOf('timeZone')].map((zone) => h('option', { value: zone })));
    return [
      card(t('Basics'), {}, h('.fields',
        text('name', { wide: true }),
        text('id', { props: { ...numeric, readonly: !this.isNew } }),
        text('starts_at', { ...moment, hint: t('Empty starts at once.') }),
        text('ends_at', { ...moment, hint: t('Empty never ends.') }),
        text('timezone', { props: { list: 'zones', placeholder: 'UTC', onfocus: offerZones }, hint: t('Days and months begin in it.') }),
        choice('fallback_award', () => [['', t('No win')], ...draft.awards.map(({ id, title }) => [id, `${id} · ${title ?? ''}`])], { hint: t('When a prize is locked or sold out.') }),
        text('webhook', { props: { placeholder: 'https://', inputmode: 'url' }, hint: t('Is told of each win.'), wide: true }))),
      card(t('Budget'), { detail: t('The most that amounts and costs may come to. With any budget, each unit needs a figure or the word unlimited.') },
        group('budget', '.inset', fill(this.#budgets, this.#budgetFields()))),
      card(t('Limits'), { detail: t('Free draws for each player. The wheel needs at least one limit.') }, group('limits', '.fields', ['day', 'month', 'total'].map(limit))),
    ];
  }

  /** One field for each unit. A bare budget stands under the empty one. */
  #budgetFields() {
    const draft = this.#draft;
    const typed = new Map(typeof draft.budget === 'object' ? Object.entries(draft.budget ?? {}) : [['', draft.budget]]);
    const isSet = (unit) => String(typed.get(unit) ?? '') !== '';
    const units = new Set([...[...typed.keys()].filter(isSet), ...draft.awards.map(({ unit }) => String(unit ?? '').trim()).filter(Boolean)]);
    return (units.size > 0 ? [...units] : ['']).map((unit) => {
      const own = { budget: typed.get(unit) };
      const after = () => {
        const set = [...typed.set(unit, own.budget)].filter(([name]) => isSet(name));
        draft.budget = set.every(([name]) => name === '') ? typed.get('') : Object.fromEntries(set);
      };
      const element = this.#fieldsOf(own, '').text('budget', { label: unit || t('Amounts with no unit'), props: { placeholder: t('No limit') }, after });
      element.dataset.path = unit ? `budget.${unit}` : 'budget';
      return element;
    });
  }

  /** An amount is one figure, or a range once it has an upper end. */
  #amountFields(award, path) {
    const ends = typeof award.amount === 'object' ? { ...award.amount } : { min: award.amount };
    const after = () => (award.amount = ends.max ? { ...ends } : ends.min);
    const { text } = this.#fieldsOf(ends, `${path}.`);
    const from = text('min', { label: labels.amount, props: numeric, hint: t('What the winner is paid.'), after });
    from.dataset.path = path;
    return [from, text('max', { label: t('Amount up to'), props: numeric, hint: t('For a random amount. 1 to 100 pays whole numbers; 1.00 to 100 pays hundredths.'), after })];
  }

  #tools(list, index, name) {
    const move = (to) => () => this.#restructure(() => list.splice(to, 0, ...list.splice(index, 1)));
    return [
      iconButton('up', t('Move {name} up', { name }), move(index - 1), { disabled: index === 0 }),
      iconButton('down', t('Move {name} down', { name }), move(index + 1), { disabled: index === list.length - 1 }),
      this.#remover(list, index, name),
    ];
  }

  #remover(list, index, name) {
    return iconButton('cross', t('Remove {name}', { name }), () => this.#restructure(() => list.splice(index, 1)));
  }

  async #useRate(rate) {
    if (rate === this.rate) return true;
    const text = t('The numbers stay, but mean something else. Weights share out every draw; chances are percentages, and what they leave over is no win.');
    if (!(await ask({ title: t('This can change the odds'), text, verb: t('Continue') }))) return false;
    this.#restructure(() => {
      for (const award of this.#draft.awards) {
        const digits = String(award[this.rate] ?? '').replace(/\s*[%％]\s*$/, '');
        award[rate] = rate === 'chance' && digits ? `${digits}%` : digits;
        delete award[this.rate];
      }
      this.rate = rate;
    });
    return true;
  }

  #addAward() {
    const { awards } = this.#draft;
    // An id keeps its wins and its stock, so a new award never takes that of one just removed.
    const highest = Math.max(100, ...this.#givenIDs, ...awards.map(({ id }) => Number(id) || 0));
    this.#restructure(() => awards.push({ id: highest + 1, [this.rate]: this.rate === 'chance' ? '1%' : 1 }));
    this.reveal({ path: `awards[${awards.length - 1}].title` });
  }

  #award(index) {
    const { awards } = this.#draft;
    const award = awards[index];
    const fields = this.#fieldsOf(award, `awards[${index}].`);
    const { text } = fields;
    const name = award.title || t('Award {id}', { id: award.id });
    return group(`awards[${index}]`, '.item', h('.award', { role: 'group', 'aria-label': name },
      text('id', { props: numeric }),
      text('title'),
      text(this.rate, { props: this.rate === 'chance' ? { placeholder: '0.5%' } : numeric }),
      text('stock', { props: { ...numeric, placeholder: t('Unlimited') } }),
      h('.tools', this.#tools(awards, index, name))), this.#moreSettings(award, `awards[${index}]`, fields));
  }

  /** They are most of the form's fields, so they are made only when unfolded. */
  #moreSettings(award, path, { text, choice }) {
    const more = h('details', { ontoggle: () => (more.open ? more.unfold() : this.#expanded.delete(award)) },
      h('summary', t('More settings'), folded.map((name) => Boolean(award[name]) && h('span.badge', labels[name]))));
    more.unfold = () => {
      more.open = true;
      this.#expanded.add(award);
      if (more.querySelector('.fields')) return;
      more.append(h('.fields',
        text('subtitle'),
        this.#amountFields(award, `${path}.amount`),
        text('cost', { props: numeric, hint: t('What a win costs you. Players never see it.') }),
        text('unit', { props: { placeholder: 'CNY' }, hint: t('Of the amount and the cost.'), after: () => fill(this.#budgets, this.#budgetFields()) }),
        text('value', { hint: t('Text that the winner is handed.') }),
        choice('tree', () => [['', t('None')], ...this.#draft.trees.map(({ id }) => [id, id])]),
        text('max_per_user', { props: { ...numeric, placeholder: t('No limit') } }),
        text('pity', { props: numeric, hint: t('Given by this draw at the latest.') }),
        choice('release', () => [['', t('All at the start')], ['even', t('Evenly over the dates')], ['random', t('At random moments')]]),
        text('sku', { hint: t('Takes its stock from the inventory.') }),
        text('claim_within', { props: { placeholder: '72h' }, hint: t('Unclaimed wins go back on sale.') }),
        choice('codes', () => [['', t('None')], ['true', t('One for each winner')]])));
    };
    if (this.#expanded.has(award)) more.unfold();
    return more;
  }

  #ruleChoice(choice, names, otherwise) {
    return choice('rule', () => names.map((name) => [name, rules[name].name]), { otherwise, after: () => this.#draw() });
  }

  #addLink() {
    this.#restructure(() => this.#draft.chain.push({ rule: 'rule_blacklist' }));
    this.#links.lastChild.querySelector('select').focus();
  }

  #link(link, index) {
    const { text, area, choice } = this.#fieldsOf(link, `chain[${index}].`);
    const { hint, example } = rules[link.rule] ?? {};
    const ids = text('awards', {
      read: () => ids.querySelector('input').value.split(/[\s,，、]+/).filter(Boolean),
      hint: t('Ids to pick among when it is met. Leave it empty to keep everybody else out.'),
    });
    return group(`chain[${index}]`, '.item', h('.rule',
      this.#ruleChoice(choice, ['rule_blacklist', 'rule_weight', 'rule_expr']),
      h('.stack',
        area('value', { hint, props: { placeholder: example } }),
        (link.rule === 'rule_weight' || link.attribute) && text('attribute', { hint: t('Tiers on this number from the request, in place of draws.') }),
        (link.rule === 'rule_expr' || link.awards?.length > 0) && ids),
      h('.tools', this.#tools(this.#draft.chain, index, t('Chain rule {number}', { number: index + 1 })))));
  }

  #addTree() {
    const { trees, awards, fallback_award: fallback } = this.#draft;
    this.#restructure(() => trees.push(newTree(unused('tree', trees.map(({ id }) => id)), fallback || awards[0]?.id)));
    this.#trees.reveal(trees.length - 1);
  }

  #tree(tree, index) {
    const at = `trees[${index}]`;
    const nodes = (tree.nodes ??= []);
    const picture = h('div');
    const after = () => fill(picture, treeDiagram(tree, titlesOf(this.#draft.awards)));
    const keys = (except) => nodes.filter((node) => node !== except).map(({ key }) => [key, key]);
    const own = this.#fieldsOf(tree, `${at}.`);
    const node = (item, i) => {
      const { text, choice } = this.#fieldsOf(item, `${at}.nodes[${i}].`);
      const kind = item.rule || item.key;
      const rule = rules[kind] ?? {};
      const isEdge = (verdict) => rule[verdict] && !(kind === 'rule_stock' && verdict === 'take_over');
      const edge = (verdict) => (isEdge(verdict) || item[verdict]) &&
        choice(verdict, () => [['', t('Ends here')], ...keys(item)], { label: `${rule[verdict] ?? labels[verdict]} →`, after });
      // The rule defaults to the key, so a renamed node must say which it is.
      const rename = () => {
        item.rule ||= kind;
        after();
      };
      return group(`${at}.nodes[${i}]`, '.node',
        h('.fields', text('key', { after: rename }), this.#ruleChoice(choice, ['rule_lock', 'rule_expr', 'rule_stock', 'rule_luck_award'], item.key),
          (rule.hint || item.value) && text('value', { hint: rule.hint, props: { placeholder: rule.example }, after }), edge('allow'), edge('take_over')),
        this.#remover(nodes, i, item.key));
    };
    const addNode = () => this.#restructure(() => nodes.push({ key: unused('node', nodes.map(({ key }) => key)), rule: 'rule_expr' }));
    after();
    return group(at, '.item.stack',
      h('.rule', own.text('id'), own.choice('root', keys, { after }), h('.tools', this.#remover(this.#draft.trees, index, t('Tree {id}', { id: tree.id })))),
      nodes.map(node), h('div', button([icon('plus'), t('Add a node')], addNode, 'small')), picture);
  }
}

function unused(stem, taken) {
  let count = 1;
  while (taken.includes(`${stem}_${count}`)) count++;
  return `${stem}_${count}`;
}

/** The draft as a file, without the fields that were left empty. */
export const fileOf = (draft) => JSON.stringify(draft, (name, value) => {
  const isBlank = (item) => item === '' || item === null;
  return isBlank(value) || (name === 'limits' && Object.values(value).every(isBlank)) ? undefined : value;
});
