// Choosing a place on the world map, by pointer or by keyboard.
import { arrowOf } from '../page/arrows.js';
import { placeAt } from './world-map.js';

/** @import { Place } from './world-map.js' */

const STEP_DEGREES = 2;
const SMALL_STEP_DEGREES = 0.1;
/** The keys keep the marker on the map. */
const LATITUDES = { south: -56, north: 80 };

/**
 * A mouse that leaves the map goes back to the place last kept, so that it can reach the sliders.
 * @param {HTMLElement} map
 * @param {Place} kept the first place
 * @param {(place: Place) => void} onPoint
 */
export function attachPointing(map, kept, onPoint) {
  /** @param {PointerEvent} event */
  const follow = ({ isPrimary, buttons, clientX, clientY }) => {
    const { left, top, width, height } = map.getBoundingClientRect();
    const place = isPrimary && placeAt((clientX - left) / width, (clientY - top) / height);
    if (!place) return;
    if (buttons === 1) kept = place;
    onPoint(place);
  };
  map.onpointerdown = map.onpointermove = follow;
  map.onpointerleave = () => onPoint(kept);
  map.onkeydown = (event) => {
    const arrow = arrowOf(event);
    if (!arrow) return;
    event.preventDefault();
    const step = event.shiftKey ? SMALL_STEP_DEGREES : STEP_DEGREES;
    const longitude = ((kept[0] + step * arrow.x + 540) % 360) - 180;
    const latitude = Math.min(LATITUDES.north, Math.max(LATITUDES.south, kept[1] - step * arrow.y));
    onPoint((kept = [longitude, latitude]));
  };
}
