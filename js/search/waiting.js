// Async knn calls that wait for one set are answered together. One pass over the points then serves
// them all, which costs each a fraction of what a pass of its own would.
import { copyBytes } from '#host';
import { buffer } from '../engine/engine.js';
import { promising } from '../runtime/run.js';
import { Search } from './search.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { SetSnapshot, SetState } from './sets.js'
 */

/** A call with more queries gains little, and would keep the others waiting. */
const MAX_CALL_QUERIES = 32;
const MAX_PASS_QUERIES = 1024;
/** A search of fewer values is over too soon to be worth sharing, as is one of rows that a tree can hold. */
const [LEAST_VALUES, LEAST_WIDTH] = [1 << 17, 16];

/**
 * A call that waits. `scored` is set once the pass has written its results.
 * @typedef {{ search: Search, indices: number, distances: number, scored?: number }} Member
 */

/** The calls that one pass is to answer. They see the same snapshot, and have the same options. */
class Pass {
  /** Those that have not ended. @type {Set<Member>} */
  members = new Set();
  queries = 0;
  /** Stops the pass when no call waits for it any more. @type {AbortController | undefined} */
  controller;
  /** Lets the members go on. @type {() => void} */
  release = () => {};
  /** @type {Promise<void>} */
  released = new Promise((resolve) => (this.release = resolve));
  /** @type {() => void} */
  onEmpty = () => {};

  /** @param {Search} first */
  constructor(first) {
    this.first = first;
  }

  /** @param {Search} search */
  takes({ snapshot, k, recall, m }) {
    const { first } = this;
    return (
      snapshot === first.snapshot &&
      k === first.k &&
      recall === first.recall &&
      this.queries + m <= MAX_PASS_QUERIES
    );
  }

  /** @param {Member} member */
  leave(member) {
    this.members.delete(member);
    if (this.members.size) return;
    this.controller?.abort();
    this.onEmpty();
  }
}

/** The passes that have not begun, for each set that has one under way or due. @type {WeakMap<SetState, Pass[]>} */
const queues = new WeakMap();

/**
 * @param {number} from
 * @param {number} to
 * @param {number} bytes
 */
function copyWithin(from, to, bytes) {
  copyBytes(new Uint8Array(buffer, from, bytes), new Uint8Array(buffer, to, bytes));
}

const answerAll = promising('knn', function* (call, /** @type {Pass} */ pass) {
  const members = [...pass.members];
  const { space, k, recall } = pass.first;
  const [set, snapshot] = /** @type {[SetState, SetSnapshot]} */ ([pass.first.set, pass.first.snapshot]);
  if (members.every(({ search }) => search.call.signal))
    call.signal = (pass.controller = new AbortController()).signal;
  call.memory.hold(set.store);
  call.memory.hold(snapshot);
  const all = Object.assign(new Search(call, space, k).among(set, snapshot), { recall });
  const [rowBytes, indexBytes, distanceBytes] = [space.rowBytes, 4 * k, space.dtype.bytes * k];
  const [queries, indices, distances] = [rowBytes, indexBytes, distanceBytes].map((bytes) =>
    call.memory.temporary(pass.queries * bytes),
  );
  call.inputs.commit();
  all.queries = queries;
  const firsts = members.map(({ search }) => {
    copyWithin(search.queries, queries + all.m * rowBytes, search.m * rowBytes);
    return (all.m += search.m) - search.m;
  });
  let scored = yield* all.nearest(indices, distances);
  members.forEach((member, i) => {
    // A call that has been aborted has freed its memory.
    if (!pass.members.has(member)) return;
    copyWithin(indices + firsts[i] * indexBytes, member.indices, member.search.m * indexBytes);
    copyWithin(distances + firsts[i] * distanceBytes, member.distances, member.search.m * distanceBytes);
    [member.scored, scored] = [scored, 0];
  });
});

/**
 * Runs a set's passes one after another. Calls that come meanwhile gather for the next.
 * @param {SetState} set
 * @param {Pass[]} queue
 */
async function drain(set, queue) {
  // Calls that are made in one go join the first pass.
  await undefined;
  for (let pass; (pass = queue.shift());) {
    const current = pass;
    // A call that is not answered here searches by itself, and so gets any error as its own.
    if (pass.members.size > 1) await answerAll(pass).catch(() => {});
    pass.release();
    if (pass.members.size) await new Promise((resolve) => (current.onEmpty = () => resolve(undefined)));
  }
  queues.delete(set);
}

/** @param {Search} search */
export function mayWait({ call, set, filter, m, n, space }) {
  const isLong = space.width >= LEAST_WIDTH && n * space.width >= LEAST_VALUES;
  return isLong && call.async && set && !filter && m > 0 && m <= MAX_CALL_QUERIES && !call.progress.listener;
}

/**
 * As `search.nearest`, for a search that `mayWait`.
 * @param {Search} search
 * @param {number} indices
 * @param {number} distances
 * @returns {Steps<number>}
 */
export function* nearestTogether(search, indices, distances) {
  const set = /** @type {SetState} */ (search.set);
  // A query that cannot be converted fails here, before it joins the others.
  search.call.inputs.commit();
  let queue = queues.get(set);
  if (!queue) {
    queues.set(set, (queue = []));
    drain(set, queue);
  }
  let pass = queue.findLast((waiting) => waiting.takes(search));
  if (!pass) queue.push((pass = new Pass(search)));
  /** @type {Member} */
  const member = { search, indices, distances };
  pass.members.add(member);
  pass.queries += search.m;
  try {
    yield pass.released;
    return member.scored ?? (yield* search.nearest(indices, distances));
  } finally {
    pass.leave(member);
  }
}
