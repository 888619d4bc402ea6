// The English text is the key. A test checks that each has its Chinese.

export const languageOf = (tag) => (/^zh\b/i.test(tag) ? 'zh' : 'en');

export const localeOf = (language) => (language === 'zh' ? 'zh-CN' : 'en');

export function translator(language, chinese) {
  return (english, values = {}) => (language === 'zh' ? chinese[english] ?? english : english).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
