import { number, t } from '../text.js';

export const prizeOf = (draw) => (draw.award_id === null ? t('No win') : draw.amount ? `${draw.award_title} · ${number(draw.amount)}` : draw.award_title);
