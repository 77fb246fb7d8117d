// factorize: an id for each distinct key, or each distinct row of several columns.
import { checkKeys, flag } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { blocking } from '../runtime/run.js';
import { viewOf } from '../runtime/transfer.js';
import { Column, isArrow } from '../tensor/arrow.js';
import { BLOCK_VALUES } from '../tensor/arrow-decoder.js';
import { dtypeOfArray, int32, int64, sizeOf, uint32 } from '../tensor/dtypes.js';
import { checkVector, operandAt, readReal } from '../tensor/operand.js';
import { checkExpansion } from '../tensor/reader.js';
import { download, Resident } from '../tensor/resident.js';
import { isList } from '../tensor/values.js';
import { sd_pair_ids } from '../wasm/keys.js';
import { mapIds, numberArray, numberArrow, numberList } from './columns.js';
import { KeySet } from './key-set.js';
import { blockOf, KeyTable, MAX_KEYS } from './key-table.js';
import { sortKeys } from './sort.js';

/**
 * @import { Call } from '../runtime/call.js'
 */

const OPTIONS = new Set(['sort']);

/**
 * One column, not yet numbered. `number` writes its ids to an address, and gives its keys.
 * @typedef {{ name: string, length: number, number: (ids: number) => unknown[] }} KeyColumn
 */

/**
 * Whether an object is `{ data, shape }`, and not two columns of those names.
 * @param {any} input
 */
function isShaped({ data, shape, dims = shape }) {
  if (data === undefined || !isList(dims)) return false;
  return (
    dims.length !== data?.length || (dims.length <= 2 && sizeOf(Array.from(dims, Number)) === data.length)
  );
}

/**
 * Whether `{ data, shape }` is just a plain array of keys, as the strings of ONNX Runtime and npyjs are.
 * @param {any} input
 */
function holdsKeyList({ data, shape, dims = shape, type, dtype = type, strides, stride = strides }) {
  const isVector = Number(dims[0]) === data.length && sizeOf(Array.from(dims, Number)) === data.length;
  return Array.isArray(data) && isVector && !stride && (!dtype || typeof data[0] === 'string');
}

/**
 * The columns of a table or of an object, with their names; undefined for anything else.
 * @param {any} input
 * @returns {[string, unknown][] | undefined}
 */
function namedColumns(input) {
  if (typeof input !== 'object' || input === null || isArrow(input)) return undefined;
  if (input.schema?.fields && input.getChildAt) {
    return input.schema.fields.map((/** @type {any} */ { name }, /** @type {number} */ i) => [
      name,
      input.getChildAt(i),
    ]);
  }
  const isRecord = Object.prototype.toString.call(input) === '[object Object]' && !(Symbol.iterator in input);
  return isRecord && !isShaped(input) ? Object.entries(input) : undefined;
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {any} input
 * @returns {ArrayLike<unknown>}
 */
function listOf(call, name, input) {
  if (Array.isArray(input)) return input;
  if (typeof input !== 'object' || input === null || !(Symbol.iterator in input)) {
    throw call.typeError(`${name} is ${shown(input)}, but must be an iterable, a tensor or an Arrow column`);
  }
  const list = [];
  for (const key of input) {
    if (list.push(key) > MAX_KEYS)
      throw call.rangeError(`${name} yields more than ${MAX_KEYS} keys; pass an array`);
  }
  return list;
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {any} input
 * @returns {KeyColumn}
 */
function readColumn(call, name, input) {
  if (isArrow(input)) {
    const column = new Column(call, name, input);
    return { name, length: column.shape[0], number: (ids) => numberArrow(call, column, ids) };
  }
  const shaped = isShaped(input ?? {});
  const listed = shaped && holdsKeyList(input);
  if (input instanceof Resident || dtypeOfArray(input) || (shaped && !listed)) {
    const { data, dtype, booleans, length, at, shape } = checkVector(call, readReal(call, name, input));
    const array = { data: data ?? download({ at, shape, dtype, store: call.memory }).data, dtype, booleans };
    return { name, length, number: (ids) => numberArray(call, array, ids) };
  }
  const list = listOf(call, name, listed ? input.data : input);
  checkExpansion(call, name, [list.length], list.length);
  return { name, length: list.length, number: (ids) => numberList(call, name, list, ids) };
}

/**
 * Renumbers ids so that their keys ascend, and gives those.
 * @param {Call} call
 * @param {KeyColumn} column
 * @param {unknown[]} keys
 * @param {number} ids
 */
function sortIds(call, { name, length }, keys, ids) {
  const sorted = sortKeys(call, name, keys);
  const ranks = new KeySet(call.memory);
  ranks.add(call, name, sorted);
  mapIds(call, ids, length, ranks.add(call, name, keys));
  ranks.free();
  return sorted;
}

/**
 * Numbers the pairs of two columns of ids, in place of the left. The key of each is left × rightSize + right.
 * @param {Call} call
 * @param {{ left: number, right: number, rightSize: number, length: number }} pairs
 */
function numberPairs(call, { left, right, rightSize, length }) {
  const { values } = blockOf(call);
  const table = new KeyTable(call.memory, length);
  const pairAt = (/** @type {number} */ row) => {
    const halves = viewOf(uint32);
    return halves[values / 4 + 2 * row] + 2 ** 32 * halves[values / 4 + 2 * row + 1];
  };
  for (let first = 0; first < length; first += BLOCK_VALUES) {
    const count = Math.min(length - first, BLOCK_VALUES);
    sd_pair_ids(left + 4 * first, right + 4 * first, rightSize, count, values);
    table.number(call, { count, values, dtype: int64.code }, left + 4 * first, pairAt);
  }
  table.free();
  return table.keys;
}

/**
 * Numbers the distinct rows of some columns, and gives each column's keys for those rows.
 * @param {Call} call
 * @param {KeyColumn[]} columns of one length
 * @param {number} ids
 * @param {boolean} sort
 */
function numberRows(call, [first, ...others], ids, sort) {
  /** @type {(column: KeyColumn, keys: unknown[], at: number) => unknown[]} */
  const ordered = (column, keys, at) => (sort ? sortIds(call, column, keys, at) : keys);
  const firstKeys = ordered(first, first.number(ids), ids);
  const { length } = first;
  const right = others.length && call.memory.descriptor(4 * length);
  const joins = others.map((column) => {
    const added = ordered(column, column.number(right), right);
    const pairs = numberPairs(call, { left: ids, right, rightSize: added.length, length });
    return { added, pairs: /** @type {number[]} */ (ordered(column, pairs, ids)) };
  });
  // From the last column back, each distinct row's pair is split into that column's key and the pair before.
  const keys = [];
  /** @type {number[] | undefined} */
  let lefts;
  for (const { added, pairs } of joins.reverse()) {
    const own = lefts ? lefts.map((id) => pairs[id]) : pairs;
    keys.unshift(own.map((pair) => added[pair % added.length]));
    lefts = own.map((pair) => Math.floor(pair / added.length));
  }
  return [lefts ? lefts.map((id) => firstKeys[id]) : firstKeys, ...keys];
}

/**
 * What factorize gives, but with the ids left in the call's memory.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 * @param {boolean} [sort]
 */
export function factorizeInto(call, name, input, sort = false) {
  const named = namedColumns(input);
  if (named?.length === 0) throw call.typeError(`${name} has no columns`);
  if (named && new Map(named).size < named.length)
    throw call.typeError(`${name} has two columns of one name`);
  const columns = named?.map(([label, column]) => readColumn(call, `${name}.${label}`, column)) ?? [
    readColumn(call, name, input),
  ];
  const { length } = columns[0];
  const odd = columns.find((column) => column.length !== length);
  if (odd)
    throw call.rangeError(`${odd.name} has length ${odd.length}, but ${columns[0].name} has ${length}`);
  const at = call.memory.descriptor(4 * length);
  const keys = numberRows(call, columns, at, sort);
  return {
    ids: operandAt(name, { at, shape: [length], dtype: int32, store: call.memory }),
    keys: named ? Object.fromEntries(named.map(([label], i) => [label, keys[i]])) : keys[0],
  };
}

export const factorize = /* @__PURE__ */ blocking(
  'factorize',
  // eslint-disable-next-line require-yield -- it needs a call's memory, but runs no job
  function* (call, input, /** @type {any} */ given, more) {
    if (given?.length !== undefined || more !== undefined) {
      throw call.typeError('keys is followed by another column; pass several as factorize({ a, b })');
    }
    const { sort } = checkKeys(call, given, OPTIONS, 'option');
    const { ids, keys } = factorizeInto(call, 'keys', input, flag(call, 'sort', sort));
    const { at, shape, dtype } = ids;
    return { index: download({ at, shape, dtype, store: call.memory }), keys };
  },
);
