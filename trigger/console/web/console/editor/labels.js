import { t } from '../text.js';

/** The fields of the strategy file, by their names there. */
export const labels = {
  id: t('Id'),
  name: t('Name'),
  fallback_award: t('Fallback award'),
  timezone: t('Time zone'),
  starts_at: t('Starts'),
  ends_at: t('Ends'),
  'limits.day': t('Draws a day'),
  'limits.month': t('Draws a month'),
  'limits.total': t('Draws in all'),
  budget: t('Budget'),
  webhook: t('Webhook'),
  title: t('Title'),
  subtitle: t('Subtitle'),
  weight: t('Weight'),
  chance: t('Chance'),
  position: t('Position'),
  value: t('Value'),
  amount: t('Amount'),
  cost: t('Cost'),
  unit: t('Unit'),
  pays: t('Pays'),
  edition: t('Edition of the rules'),
  stock: t('Stock'),
  tree: t('Tree'),
  max_per_user: t('Wins for each player'),
  pity: t('Pity'),
  release: t('Release'),
  sku: 'SKU',
  claim_within: t('Claim within'),
  codes: t('Coupon codes'),
  rule: t('Rule'),
  attribute: t('Attribute'),
  awards: t('Awards'),
  root: t('First node'),
  key: t('Node key'),
  allow: 'ALLOW',
  take_over: 'TAKE_OVER',
};

/** The rules, with what each verdict of theirs means in plain words. */
export const rules = {
  rule_blacklist: {
    name: t('Blacklist'), example: '101:user001,user002', allow: t('Not listed'), take_over: t('Listed'),
    hint: t('The award that listed players get, a colon, then their ids.'),
  },
  rule_weight: {
    name: t('Weight tiers'), example: '60:102 200:103,104', allow: t('No tier'), take_over: t('Tier reached'),
    hint: t('For each tier: a number of draws, a colon, then the awards to pick among.'),
  },
  rule_expr: {
    name: t('Condition'), example: 'attributes.level >= 3', allow: t('Met'), take_over: t('Not met'),
    hint: t('May read attributes, user_id, player.draws and time.weekday.'),
  },
  rule_lock: {
    name: t('Lock'), example: '3', allow: t('Unlocked'), take_over: t('Locked'),
    hint: t('Draws to complete first: 3, or 3:day for today.'),
  },
  rule_stock: { name: t('Stock check'), allow: t('Sold out'), take_over: t('In stock') },
  rule_luck_award: { name: t('Consolation'), example: '101:1,100', hint: t('An award’s id, and optionally a colon and another value.') },
};
