import { configure } from 'segdist';
import { hnswlibSearchOf, hnswOf, partitioned, recallOf, searchOf, words } from '../jobs/vectors.js';
import { bestTime } from '../measure/timing.js';

const ASKED = [0.8, 0.9, 0.95, 0.98, 0.99, 0.997];
const EF = [20, 40, 80, 160, 320, 640, 1280];

/** The time of one query against the recall that it gets, for each setting of segdist and of hnswlib. */
export async function probe() {
  configure({ threads: 1 });
  const { queries, points, truth } = await words();
  /** @type {(library: string, setting: string, search: () => Promise<any[]>) => Promise<object>} */
  const measure = async (library, setting, search) => ({
    library,
    setting,
    recall: recallOf(await search(), truth),
    ms: (await bestTime(search, 300)) / queries.shape[0],
  });
  const curve = [];
  const set = await partitioned(points);
  for (const recall of ASKED)
    curve.push(await measure('segdist', `recall ${recall}`, searchOf(set, queries, { recall })));
  const { index } = await hnswOf(points);
  for (const ef of EF) {
    index.setEf(ef);
    curve.push(await measure('hnswlib (native)', `ef ${ef}`, hnswlibSearchOf(index, queries)));
  }
  return curve;
}
