// The map of the Graph view, in two layers: the land is drawn once, the values at every step.
import * as Plot from '@observablehq/plot';
import { themeColor } from '../page/dom.js';
import { placeLabels } from '../page/labels.js';
import { FRAME, project } from './projection.js';

/** @import { Airport, Network } from '../data.js' */

const PLACE = { x: 'longitude', y: 'latitude' };
const ROUTES_DRAWN = 500;
const AIRPORTS_NAMED = 5;
/** The room that a label takes in the frame, in the large type of a narrow screen. */
const LABEL = { width: 64, height: 32, offset: 20 };

/**
 * @param {Network} network
 * @param {Airport[]} served the airports that have routes
 * @param {(code: string) => void} onPick
 */
export function landLayer({ borders, airports }, served, onPick) {
  const layer = Plot.plot({
    ...FRAME,
    marks: [
      Plot.geo(borders, { stroke: themeColor('muted'), strokeOpacity: 0.5, strokeWidth: 0.8 }),
      Plot.dot(airports, { ...PLACE, r: 0.8, fill: themeColor('muted'), fillOpacity: 0.4 }),
      Plot.voronoi(served, {
        ...PLACE,
        fill: 'transparent',
        stroke: 'none',
        ariaLabel: 'code',
        title: ({ code, name }) => `${code}: ${name}`,
      }),
    ],
  });
  layer.addEventListener('click', ({ target }) => {
    const code = target instanceof Element && target.ariaLabel;
    if (code) onPick(code);
  });
  return layer;
}

/**
 * @param {Network} network
 * @param {Airport} origin
 * @param {(Airport & { value: number })[]} reached highest value first
 * @param {number[]} carried what each route has just carried
 */
export function valueLayer({ airports, source, target }, origin, reached, carried) {
  const routes = carried
    .map((amount, route) => ({ amount, from: airports[source[route]], to: airports[target[route]] }))
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .slice(0, ROUTES_DRAWN);
  const named = reached.slice(0, AIRPORTS_NAMED).filter(({ code }) => code !== origin.code);
  const label = { ...PLACE, text: 'code', fill: themeColor('text'), stroke: themeColor('panel') };
  return Plot.plot({
    ...FRAME,
    r: { range: [2, 13] },
    opacity: { type: 'sqrt', domain: [0, routes[0]?.amount ?? 1], range: [0.03, 0.7] },
    marks: [
      Plot.arrow(routes, {
        x1: ({ from }) => from.longitude,
        y1: ({ from }) => from.latitude,
        x2: ({ to }) => to.longitude,
        y2: ({ to }) => to.latitude,
        bend: 12,
        headLength: 0,
        strokeWidth: 1,
        stroke: themeColor('accent'),
        strokeOpacity: { value: 'amount', scale: 'opacity' },
      }),
      Plot.dot(reached, {
        ...PLACE,
        r: 'value',
        fill: themeColor('warm'),
        stroke: themeColor('panel'),
        strokeWidth: 0.7,
      }),
      Plot.dot([origin], { ...PLACE, r: 7, stroke: themeColor('text'), strokeWidth: 2 }),
      placeLabels([origin, ...named], project, LABEL).map(({ item, dy }) =>
        Plot.text([item], { ...label, dy }),
      ),
    ],
  });
}
