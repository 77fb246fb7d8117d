// Sets a workload up in one of the ways that a user can call the library.
import * as asyncApi from 'segdist';
import * as syncApi from 'segdist/sync';
import { densify, flatten, toNested, toRows, toStrided } from '../data/nesting.js';
import { readable } from '../data/dtypes.js';
import { specialise } from '../plain/specialise.js';
import { buildWorkload } from '../workloads/index.js';
import { bestTime } from './timing.js';

/** @import { Spec } from '../workloads/index.js' */

export const FORMS = /** @type {const} */ (['async', 'sync', 'resident', 'nested', 'rows', 'strided']);

/**
 * The tensors or handles in a result, which is one of them or an object of them.
 * @param {any} result
 * @returns {any[]}
 */
function partsOf(result) {
  return result.shape ? [result] : Object.values(result);
}

/** @param {any[]} values */
export function disposeAll(values) {
  for (const value of values) value?.dispose?.();
}

/** @param {Spec} spec */
export async function openSession(spec) {
  const workload = await buildWorkload(spec);
  const { tensors, indexes = [], sample } = workload;
  const resident = spec.form === 'resident';
  /** @type {((matrix: any) => any) | undefined} */
  const nest = { nested: toNested, rows: toRows, strided: toStrided }[spec.form ?? ''];
  const inputs = nest ? tensors.map(nest) : tensors;
  const args = workload.prepare(inputs, resident);
  const api = spec.form === 'sync' ? syncApi : asyncApi;
  const options = resident ? { keep: true } : {};

  /** @type {(input: any, like: any) => any} */
  const flattenRows = specialise(spec.form === 'strided' ? densify : flatten);
  const flatInputs = () => tensors.map((tensor, i) => (nest ? flattenRows(inputs[i], tensor) : tensor.data));
  const readers = tensors.map(({ dtype }) => readable(dtype));
  /** @param {number} [rows] */
  const plain = (rows) =>
    workload.plain(
      flatInputs().map((data, i) => readers[i](data)),
      rows,
    );
  let resultBytes = 0;

  return {
    work: workload.work,
    args,

    /** @param {object} [control] such as a signal */
    call(control) {
      const result = workload.call(api, args, control ? { ...options, ...control } : options);
      if (workload.use) return Promise.resolve(result).then((handle) => handle.dispose());
      return resident ? result.then((/** @type {any} */ kept) => disposeAll(partsOf(kept))) : result;
    },

    /** Throws unless the library agrees with the plain loop. */
    async check() {
      const result = await workload.call(api, args, options);
      const parts = workload.use ? [result] : partsOf(result);
      const arrays = workload.use?.(result) ?? parts.map((part) => (part.download?.() ?? part).data);
      disposeAll(parts);
      if (!workload.use) resultBytes = arrays.reduce((sum, array) => sum + array.byteLength, 0);
      workload.check(arrays, plain(sample?.rows));
    },

    /** @param {number} budgetMs */
    async timePlain(budgetMs) {
      const ms = await bestTime(() => plain(sample?.rows), budgetMs);
      if (!sample) return ms;
      const setUpMs = Math.min(ms, await bestTime(() => plain(0), budgetMs / 4));
      return setUpMs + ((ms - setUpMs) * sample.of) / sample.rows;
    },

    /**
     * The inputs copied into memory that is already there, and a new result copied out. Needs `check` first.
     * @param {number} budgetMs
     */
    timeCopy(budgetMs) {
      const arrays = nest ? indexes : [...tensors.map(({ data }) => data), ...indexes];
      const sources = arrays.map((array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
      const memory = new Uint8Array(Math.max(resultBytes, ...sources.map(({ length }) => length))).fill(1);
      return bestTime(() => {
        if (nest) flatInputs();
        for (const source of sources) memory.set(source);
        return memory.slice(0, resultBytes);
      }, budgetMs);
    },

    close: () => disposeAll(args),
  };
}

/**
 * @template T
 * @param {Spec} spec
 * @param {(session: Awaited<ReturnType<typeof openSession>>) => Promise<T>} use
 */
export async function withCheckedSession(spec, use) {
  const session = await openSession(spec);
  try {
    await session.check();
    return await use(session);
  } finally {
    session.close();
  }
}

/**
 * Times, in ms, of the library, the plain loop and the copy.
 * @param {Spec} spec
 * @param {number} budgetMs
 */
export function compareWithPlain(spec, budgetMs) {
  return withCheckedSession(spec, async (session) => {
    const times = { ms: Infinity, plainMs: Infinity };
    // By turns, since the cost of allocating a result depends on what was allocated before.
    for (let turn = 0; turn < 2; turn++) {
      times.ms = Math.min(times.ms, await bestTime(session.call, budgetMs / 2));
      times.plainMs = Math.min(times.plainMs, await session.timePlain(budgetMs / 2));
    }
    return { work: session.work, ...times, copyMs: await session.timeCopy(budgetMs / 4) };
  });
}

/**
 * The library's time alone, in ms.
 * @param {Spec} spec
 * @param {number} budgetMs
 */
export function timeChecked(spec, budgetMs) {
  return withCheckedSession(spec, (session) => bestTime(session.call, budgetMs));
}

/** @param {{ ms: number, plainMs: number, copyMs: number }} times */
export function comparisonColumns({ ms, plainMs, copyMs }) {
  return {
    'segdist ms': ms,
    'plain ms': plainMs,
    'copy ms': copyMs,
    'speed-up': plainMs / ms,
    '× copy': ms / copyMs,
  };
}
