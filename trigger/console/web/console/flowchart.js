// The chain and the trees as diagrams. steps, where given, are a draw's path as
// the server explains it, and light up the way that it went.

import { diagram } from './diagram.js';
import { rules } from './editor/labels.js';
import { awardName, t } from './text.js';

const excluded = (steps) => steps.some(({ reason }) => reason === 'excluded') && t('Kept out by its conditions');

export function treeDiagram(tree, titles, steps = []) {
  const own = steps.filter((step) => step.tree === tree.id);
  const nodes = [];
  const edges = [];
  for (const node of tree.nodes.toSorted((a, b) => (b.key === tree.root) - (a.key === tree.root))) {
    const kind = node.rule || node.key;
    const rule = rules[kind] ?? { name: kind };
    const key = `node ${node.key}`;
    const here = own.filter((step) => step.node === node.key);
    const gives = kind === 'rule_luck_award' && titles.get(parseInt(node.value, 10));
    nodes.push({
      key, title: rule.name, lit: here.length > 0, tone: kind === 'rule_luck_award' ? 'warn' : '',
      detail: [node.key !== kind && node.key, gives, node.value, excluded(here)].filter(Boolean).join(' · '),
    });
    // The verdict that leads towards the prize comes first, so that it runs straight down.
    const verdicts = kind === 'rule_stock' ? ['take_over', 'allow'] : ['allow', 'take_over'];
    for (const verdict of verdicts.filter((each) => rule[each] || node[each])) {
      const lit = here.some((step) => step.verdict?.toLowerCase() === verdict);
      const ends = !node[verdict] || (kind === 'rule_stock' && verdict === 'take_over');
      const to = ends ? `${verdict} ${node.key}` : `node ${node[verdict]}`;
      edges.push({ from: key, to, label: rule[verdict], lit });
      if (!ends) continue;
      nodes.push(verdict === verdicts[0]
        ? { key: to, lit, tone: 'good', title: t('The picked award'), detail: kind === 'rule_stock' ? '' : t('If it is in stock') }
        : { key: to, lit, tone: 'end', title: t('Fallback') });
    }
  }
  return diagram(t('Tree {id}', { id: tree.id }), nodes, edges);
}

/** Where a chain rule sends the draws that it takes over, and the words for its two verdicts. */
function takeOverOf(link) {
  const rule = rules[link.rule];
  if (link.rule === 'rule_blacklist') return { passes: rule.allow, takes: rule.take_over, tone: 'warn', title: t('The list’s award'), detail: t('If it is in stock') };
  if (link.rule === 'rule_weight') return { passes: rule.allow, takes: rule.take_over, tone: 'good', title: t('Pick within the tier'), detail: t('Skips locks') };
  if (link.awards?.length > 0) return { passes: rule.take_over, takes: rule.allow, tone: 'good', title: t('Pick among its awards'), detail: link.awards.join(', ') };
  return { passes: rule.allow, takes: rule.take_over, tone: 'end', title: t('Fallback') };
}

export function chainDiagram(strategy, titles, steps = [], draw = null) {
  const nodes = [];
  const edges = [];
  let onward = null; // the edge that the draws which are still undecided follow
  const next = (node, label, goesOn) => {
    nodes.push(node);
    if (onward) edges.unshift({ ...onward, to: node.key });
    onward = { from: node.key, label, lit: node.lit && goesOn };
  };
  const aside = (from, label, node) => {
    nodes.push(node);
    edges.push({ from, to: node.key, label, lit: node.lit });
  };
  const stepOf = (rule) => steps.find((step) => !step.tree && step.rule === rule);
  const chain = strategy.chain ?? [];
  let tookOver = false;
  chain.forEach((link, i) => {
    const step = !tookOver && steps[i]; // a path starts with one step for each link that ran
    const { passes, takes, ...target } = takeOverOf(link);
    const tookHere = step?.verdict === 'TAKE_OVER';
    tookOver ||= tookHere;
    next({ key: `link ${i}`, title: rules[link.rule].name, detail: link.value, lit: Boolean(step) }, passes, !tookHere);
    aside(`link ${i}`, takes, { ...target, detail: (tookHere && excluded(steps)) || target.detail, key: `taken ${i}`, lit: tookHere });
  });

  const pick = stepOf('pick');
  const pities = strategy.awards.filter((award) => award.pity);
  if (pities.length > 0) {
    const pitied = Boolean(stepOf('pity')) && !pick;
    next({ key: 'pity', title: t('Pity'), detail: pities.map(({ title, pity }) => `${title} ${pity}`).join(', '), lit: pitied || (!tookOver && Boolean(pick)) }, t('Not due'), !pitied);
    aside('pity', t('Due'), { key: 'pitied', tone: 'good', title: t('The overdue award'), detail: t('Through its tree and stock'), lit: pitied });
  }
  const picked = !tookOver && Boolean(pick);
  next({ key: 'pick', title: t('Weighted pick'), detail: picked ? awardName(pick.award_id, titles) : t('Awards: {count}', { count: strategy.awards.length }), lit: picked },
    t('An award'), Boolean(pick?.award_id));
  if (strategy.awards.some((award) => award.chance)) aside('pick', t('The rest'), { key: 'miss', tone: 'end', title: t('No win'), lit: picked && !pick.award_id });

  const tried = picked && Boolean(pick.award_id);
  const given = tried && !stepOf('fallback') && draw.award_id !== null;
  next({ key: 'tree', title: t('Tree and stock'), detail: t('Of the picked award'), lit: tried }, t('Given'), given);
  aside('tree', t('Refused'), {
    key: 'fallback', tone: 'end', title: t('Fallback'), detail: awardName(strategy.fallback_award, titles), lit: (tried && !given) || Boolean(stepOf('fallback')),
  });
  next({ key: 'won', tone: 'good', title: t('A win'), detail: given ? draw.award_title : '', lit: given });
  return diagram(t('Chain'), nodes, edges);
}
