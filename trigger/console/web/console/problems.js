import { language } from './text.js';
import sentences from './zh/problems.js';

/** The server words problems in English. One that has no Chinese is shown as it came. */
function inChinese(message) {
  for (const [pattern, chinese] of sentences) {
    const parts = message.match(pattern);
    if (parts) return chinese.replace(/([$@])(\d)/g, (_, kind, index) => (kind === '@' ? inChinese(parts[index]) : parts[index]));
  }
  return message;
}

export const problemText = ({ message }) => (language === 'zh' ? inChinese(message) : message);
