import { t } from '../text.js';

const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const lockTree = (draws) => ({
  id: 'tree_lock',
  root: 'rule_lock',
  nodes: [
    { key: 'rule_lock', value: draws, allow: 'rule_stock', take_over: 'rule_luck_award' },
    { key: 'rule_stock', allow: 'rule_luck_award' },
    { key: 'rule_luck_award', value: '101' },
  ],
});

export const templates = {
  wheel: {
    icon: 'wheel',
    title: t('Wheel'),
    summary: t('Six awards and three spins a day. Everybody wins something, and the big prizes unlock after three spins.'),
    strategy: {
      name: t('Lucky wheel'), timezone, fallback_award: 101, limits: { day: 3 },
      awards: [
        { id: 101, title: t('Points'), weight: 50, amount: { min: '1', max: '100' }, unit: 'points' },
        { id: 102, title: t('Free shipping'), weight: 25, stock: 5000 },
        { id: 103, title: t('10% off'), weight: 15, stock: 2000 },
        { id: 104, title: t('Coffee'), weight: 8, stock: 500 },
        { id: 105, title: t('Headphones'), weight: 1.9, stock: 50, tree: 'tree_lock', cost: '299', unit: 'CNY' },
        { id: 106, title: t('Phone'), weight: 0.1, stock: 3, tree: 'tree_lock', max_per_user: 1, cost: '4999', unit: 'CNY' },
      ],
      trees: [lockTree('3')],
    },
  },
  grid: {
    icon: 'grid',
    title: t('Nine-grid'),
    summary: t('Seven awards at fixed chances and a cell for no win, with one draw a day.'),
    strategy: {
      name: t('Daily nine-grid'), timezone, limits: { day: 1 },
      awards: [
        { id: 101, title: t('Points'), chance: '30%', amount: { min: '1', max: '100' }, unit: 'points' },
        { id: 102, title: t('Free shipping'), chance: '15%', stock: 5000 },
        { id: 103, title: t('10% off'), chance: '10%', stock: 2000 },
        { id: 104, title: t('Coffee'), chance: '4%', stock: 500 },
        { id: 105, title: t('Cinema ticket'), chance: '1%', stock: 200 },
        { id: 106, title: t('Headphones'), chance: '0.2%', stock: 50, max_per_user: 1, cost: '299', unit: 'CNY' },
        { id: 107, title: t('Phone'), chance: '0.01%', stock: 3, max_per_user: 1, cost: '4999', unit: 'CNY' },
      ],
    },
  },
  gacha: {
    icon: 'cards',
    title: t('Ten-pull with pity'),
    summary: t('Three rarities and ten draws a day. Every tenth draw is at least rare, and a legendary comes by the ninetieth.'),
    strategy: {
      name: t('Limited banner'), timezone, fallback_award: 101, limits: { day: 10 },
      awards: [
        { id: 101, title: t('Common'), weight: 94.3 },
        { id: 102, title: t('Rare'), weight: 5.1, pity: 10 },
        { id: 103, title: t('Legendary'), weight: 0.6, pity: 90 },
      ],
    },
  },
};

export const newTree = (id, award) => {
  const tree = { ...lockTree('3'), id };
  tree.nodes[2].value = String(award ?? '');
  return tree;
};
