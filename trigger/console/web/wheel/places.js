import { h } from '../shared/dom.js';
import { icon } from '../shared/icons.js';

const mostPlaces = 16;

export const calm = () => matchMedia('(prefers-reduced-motion: reduce)').matches;

export const indexOf = (places, id) => places.findIndex((place) => place.id === id);

/**
 * The places that a board can stop on. Awards that do not fit share the last
 * one. won, a draw, is sure to have a place, even if it is one of those or the
 * strategy has changed since.
 */
export function placesOf(wheel, t, won) {
  const miss = { id: null, title: t('No luck'), icon: 'smile' };
  const places = wheel.awards.map((award) => ({
    id: award.award_id, title: award.title, dim: award.locked || award.capped, icon: award.locked ? 'lock' : award.capped ? 'check' : 'gift',
  }));
  const room = mostPlaces - (wheel.may_miss ? 1 : 0);
  if (places.length > room) places.splice(room - 1, Infinity, { id: 'more', title: t('More prizes'), icon: 'more' });
  if (wheel.may_miss) places.push(miss);
  if (!won) return places;

  const place = won.award_id === null ? miss : { id: won.award_id, title: won.award_title, icon: 'gift' };
  const own = indexOf(places, place.id);
  const spare = indexOf(places, 'more');
  places[own >= 0 ? own : spare >= 0 ? spare : Math.min(places.length, mostPlaces - 1)] = place;
  return places;
}

/** Goes round the places again until there are count of them. */
export const repeated = (places, count) => Array.from({ length: count }, (_, i) => places[i % places.length]);

export const label = (place, props) =>
  h('.place', { 'data-award': place.id ?? 'none', class: place.dim ? 'dim' : '', ...props }, icon(place.icon), h('span', place.title));
