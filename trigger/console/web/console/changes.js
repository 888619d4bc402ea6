import { h } from '../shared/dom.js';
import { labels } from './editor/labels.js';
import { sliced, table } from './tables.js';
import { awardName, problemText, t } from './text.js';
import { badge, empty, muted } from './ui.js';

const topics = { odds: [t('Odds'), 'info'], stock: [t('Stock'), 'warn'], rules: [t('Rules'), ''] };

/** The server names a setting as "award 101 odds", "tree a node b value" or "chain[0] rule". */
function settingName(what, titles) {
  if (what === 'no win') return t('No win');
  if (what.startsWith('budget.')) return `${labels.budget} · ${what.slice('budget.'.length)}`;
  const [, owner, name] = what.match(/^(?:(.*) )?(\S+)$/s);
  const place = owner
    ?.replace(/^chain\[(\d+)\]$/, (_, index) => t('Chain rule {number}', { number: Number(index) + 1 }))
    .replace(/^tree (.*?)(?: node (.*))?$/s, (_, id, node) => [t('Tree {id}', { id }), node].filter(Boolean).join(' · '))
    .replace(/^award (\d+)$/, (_, id) => awardName(id, titles));
  if (place && Object.hasOwn(topics, name)) return place; // the badge says the rest
  return [place && muted(`${place} · `), labels[name] ?? name];
}

function value(tag, text, { topic, what }) {
  if (text === '') return muted('–');
  if (text === 'unlimited' && (topic === 'stock' || what.startsWith('budget'))) return h(tag, t('Unlimited'));
  return h(tag, /^(edition|award \d+ pays)$/.test(what) ? problemText({ message: text }) : text);
}

export function changesTable(changes, titles) {
  if (changes.length === 0) return empty('check', t('No difference'), t('The odds, the stock and the rules are the same.'));
  return sliced(12, (rows) => table([
    [t('Setting'), (change) => [badge(...topics[change.topic]), ' ', settingName(change.what, titles)], 'lead'],
    [t('Before'), (change) => value('del', change.from, change)],
    [t('After'), (change) => value('ins', change.to, change)],
  ], rows)).show(changes);
}
