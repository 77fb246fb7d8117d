// The fifty states on one map. d3's own albersUsa cuts off the western Aleutians, and Adak with them.
import { geoAlbers, geoConicEqualArea, geoTransform } from 'd3-geo';

const SCALE = 1020;
const mainland = geoAlbers().scale(SCALE).translate([415, 235]);
const alaska = geoConicEqualArea()
  .rotate([156, 0])
  .center([0, 58.5])
  .parallels([55, 65])
  .scale(0.35 * SCALE)
  .translate([125, 440]);
const hawaii = geoConicEqualArea()
  .rotate([157, 0])
  .center([0, 20.5])
  .parallels([8, 18])
  .scale(SCALE)
  .translate([285, 452]);

/**
 * A place's position in the frame.
 * @param {{ longitude: number, latitude: number }} place
 */
export function project({ longitude, latitude }) {
  const part = latitude > 50 ? alaska : longitude < -150 ? hawaii : mainland;
  return /** @type {[number, number]} */ (part([longitude, latitude]));
}

export const FRAME = {
  width: 800,
  height: 490,
  projection: geoTransform({
    point(longitude, latitude) {
      this.stream.point(...project({ longitude, latitude }));
    },
  }),
};
