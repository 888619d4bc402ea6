import { h } from '../shared/dom.js';
import { icon } from '../shared/icons.js';
import { Failure } from './api.js';
import { problemText, t } from './text.js';

const headlines = {
  offline: t('The server cannot be reached.'),
  unavailable: t('The server is not available. Try again shortly.'),
  overloaded: t('The server is not available. Try again shortly.'),
  rate_limited: t('Too many requests. Try again shortly.'),
  wrong_key: t('That is not an admin key of this server.'),
  edit_conflict: t('Somebody else has changed this strategy.'),
  strategy_not_found: t('There is no such strategy.'),
  draw_not_found: t('There is no such draw.'),
  sku_not_found: t('There is no such SKU.'),
  reservation_not_found: t('There is no such reservation.'),
  not_assembled: t('This strategy has not been published yet.'),
  not_enough_stock: t('There is not enough stock.'),
  closed: t('This strategy is closed for good.'),
  no_limits: t('A strategy without limits cannot be played from a browser.'),
  no_token_secret: t('Start the server with --token-secret to open the wheel.'),
  invalid_codes: t('The code file was refused.'),
  too_large: t('That is too large.'),
};

const byStatus = { 404: t('Nothing was found.'), 409: t('That is not possible in the present state.'), 422: t('Please check what you entered.') };

/** What went wrong in the operator's language, with the server's own words where they add something. */
export function failureNotice(error, ...actions) {
  if (!(error instanceof Failure)) reportError(error); // a fault of the page's own
  const headline = headlines[error.code] ?? byStatus[error.status] ?? t('Something went wrong.');
  const saysNoMore = ['offline', 'wrong_key', 'edit_conflict', 'no_token_secret'].includes(error.code) || error.problems?.length > 0;
  return h('.notice.bad', { role: 'alert' }, icon('warning'),
    h('div', h('strong', headline), !saysNoMore && h('p', error.message),
      error.problems?.length > 0 && h('ul', error.problems.slice(0, 20).map((problem) => h('li',
        problem.line > 0 && t('Line {number}: ', { number: problem.line }), problem.path && [h('code', problem.path), ' '], problemText(problem))))),
    actions);
}
