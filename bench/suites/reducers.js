// Every reducer beside the plain loop, in narrow and wide layouts.
import { measureSelected, printTable } from '../measure/report.js';
import { compareWithPlain, comparisonColumns, timeChecked } from '../measure/session.js';
import { REDUCERS } from '../plain/reductions.js';
import { labelOf } from '../workloads/index.js';

const WIDTHS = [1, 3, 64];
const TOGETHER = ['mean', 'std', 'min', 'max'];
/** These share their kernels with max and min. */
const ALIASES = ['max_no_inf', 'min_no_inf'];

/** @type {Record<string, (rows: number, width: number) => { verb: string, rows: number, width: number, size?: number }>} */
const LAYOUTS = {
  'Scatter, random ids': (rows, width) => ({ verb: 'scatter', rows, width, size: Math.ceil(rows / 100) }),
  'Short segments': (rows, width) => ({ verb: 'segment', rows, width, size: Math.ceil(rows / 4) }),
  'Long segments': (rows, width) => ({ verb: 'segment', rows, width, size: Math.ceil(rows / 2000) }),
  'Axis 0': (rows, width) => ({ verb: 'reduce', rows, width }),
  'Last axis': (rows, width) => ({ verb: 'reduce', size: rows, rows: width, width: 1 }),
};

/** @param {import('../main.js').Settings} settings */
export async function run({ quick, only, seed }) {
  const elements = quick ? 3e3 : 1e6;
  const budgetMs = quick ? 0 : 60;
  /** @type {(layout: (typeof LAYOUTS)[string], op: string) => import('../workloads/index.js').Spec[]} */
  const specsOf = (layout, op) =>
    WIDTHS.map((width) => ({ ...layout(Math.round(elements / width), width), op, seed }));
  const ops = Object.keys(REDUCERS).filter((op) => !ALIASES.includes(op));

  for (const [title, layout] of Object.entries(LAYOUTS)) {
    const specs = ops.flatMap((op) => specsOf(layout, op));
    const rows = await measureSelected(specs, labelOf, only, async (spec, label) => ({
      case: label,
      ...comparisonColumns(await compareWithPlain(spec, budgetMs)),
    }));
    printTable(`${title}, float32`, rows);
  }

  const fused = Object.values(LAYOUTS).flatMap((layout) => specsOf(layout, TOGETHER.join()));
  const rows = await measureSelected(fused, labelOf, only, async (spec, label) => {
    const ms = await timeChecked(spec, budgetMs);
    let apartMs = 0;
    for (const op of TOGETHER) apartMs += await timeChecked({ ...spec, op }, budgetMs);
    return { case: label, 'one call ms': ms, 'four calls ms': apartMs, 'share of the four': ms / apartMs };
  });
  printTable('Four reducers in one call', rows);
}
