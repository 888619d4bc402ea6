import { remembered } from '../shared/dom.js';
import { languageOf, localeOf, translator } from '../shared/language.js';

export const chosenLanguage = remembered('localStorage', 'tombola language');
export const language = languageOf(chosenLanguage.get() ?? navigator.language);
export const locale = localeOf(language);

const chinese = language === 'zh' ? await Promise.all([import('./zh/pages.js'), import('./zh/rules.js'), import('./zh/problems.js')]) : [];
const [pages, rules, sentences = []] = chinese.map((module) => module.default);

export const t = translator(language, { ...pages, ...rules });

const exact = new Intl.NumberFormat(locale, { maximumFractionDigits: 20 });
const rough = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
const compact = new Intl.NumberFormat(locale, { notation: 'compact', maximumSignificantDigits: 3 });
const share = new Intl.NumberFormat(locale, { style: 'percent', maximumSignificantDigits: 4 });
const fineShare = new Intl.NumberFormat(locale, { style: 'percent', maximumFractionDigits: 14 });
const moment = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

/** The server words problems in English. One that has no sentence in the operator's language is shown as it came. */
export function problemText({ message }) {
  for (const [pattern, sentence] of sentences) {
    const parts = message.match(pattern);
    if (parts) return sentence.replace(/([$@])(\d)/g, (_, kind, index) => (kind === '@' ? problemText({ message: parts[index] }) : parts[index]));
  }
  return message;
}

/** Takes a number, or the digits of one that a float could not hold. */
export const number = (value) => exact.format(value);
export const about = (value) => rough.format(value < 100 ? value : Math.round(value));
export const short = (value) => compact.format(value);
export const whenAndWhere = (time) => new Date(time).toLocaleString(locale, { dateStyle: 'medium', timeStyle: 'long', hourCycle: 'h23' });
export const when = (time) => moment.format(new Date(time));

/** Never rounds a chance that is short of certain up to 100%. */
export const percent = (chance) => (chance > 0.9999 ? fineShare : share).format(chance);

export const awardName = (id, titles) => (id ? titles.get(Number(id)) ?? t('Award {id}', { id }) : t('No win'));

/** For a row of odds. */
export const outcomeOf = (row) => (row.award_id === null ? t('No win') : row.title);

export const inUnit = (figure, unit) => (unit ? `${figure} ${unit}` : figure);

export const prizeOf = (draw) => (draw.award_id === null ? t('No win') : draw.amount ? `${draw.award_title} · ${inUnit(number(draw.amount), draw.unit)}` : draw.award_title);

export const titlesOf = (awards) => new Map(awards.map((award) => [Number(award.award_id ?? award.id), award.title]));
