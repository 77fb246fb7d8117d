// An accumulator's file. docs/reference/files.md describes it.
import { readFile } from '../files/read.js';
import { writeFile } from '../files/write.js';
import { DTYPES, float64 } from '../tensor/dtypes.js';
import { columnsOf, GroupKeys, namesOf } from './keys.js';
import { makePart, summariesOf } from './part.js';
import { checkSameSettings, settingsOf } from './settings.js';

/**
 * @import { SavedFile } from '../files/read.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Keys } from './keys.js'
 * @import { Part } from './part.js'
 * @import { Totals } from './totals.js'
 */

const FORMAT = { name: 'Accumulator', version: 1 };

/**
 * A key as a JSON value. Those that JSON lacks become objects that name their kind.
 * @param {Call} call
 * @param {unknown} key
 */
function encodeKey(call, key) {
  if (typeof key === 'symbol')
    throw call.typeError(`the key ${String(key)} is a symbol, and cannot be saved`);
  if (typeof key === 'bigint') return { bigint: String(key) };
  if (typeof key === 'number' && !Number.isFinite(key)) return { number: String(key) };
  return typeof key === 'object' && key !== null ? { date: Number(key) } : key;
}

/**
 * @param {SavedFile} file
 * @param {any} value
 */
function decodeKey(file, value) {
  if (typeof value !== 'object' || value === null) return value;
  const { bigint, number, date } = value;
  if (typeof bigint === 'string' && /^-?\d+$/.test(bigint)) return BigInt(bigint);
  if (number === 'Infinity' || number === '-Infinity') return Number(number);
  if (typeof date === 'number' && new Date(date).getTime() === date) return new Date(date);
  throw file.damaged('a key is of no known kind');
}

/**
 * @param {Call} call
 * @param {Totals} totals
 */
export function saveTotals(call, { part, reduction, doubles }) {
  const { keys, size, rowShape, dtype, hasRows } = part;
  const metadata = {
    ...settingsOf(call, reduction),
    dtype: dtype.name,
    row_shape: rowShape,
    has_rows: hasRows,
    keys: namesOf(keys) ?? keys !== undefined,
  };
  const lists = columnsOf(keys).map((column, i) => ({
    name: `keys.${i}`,
    list: () => column.map((key) => encodeKey(call, key)),
  }));
  const shape = [size, ...rowShape, doubles];
  const summaries = { name: 'summaries', dtype: float64, shape, pieces: () => [summariesOf(part)] };
  const chunks = [...writeFile(FORMAT, metadata, [summaries, ...lists])];
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return bytes;
}

/**
 * @param {Call} call
 * @param {SavedFile} file
 * @param {number} size
 * @returns {Steps<Keys>}
 */
function* readKeys(call, file, size) {
  const form = file.metadata.keys;
  if (form === false && size === 1) return undefined;
  const isNamed = Array.isArray(form) && form.length > 0 && form.every((name) => typeof name === 'string');
  if (!isNamed && form !== true) throw file.damaged('its keys are of no known form');
  /** @type {unknown[][]} */
  const columns = [];
  for (let i = 0; i < (isNamed ? form.length : 1); i++) {
    const list = yield* file.list(`keys.${i}`);
    if (list.length !== size) throw file.damaged('it does not have a key for each group');
    columns.push(list.map((value) => decodeKey(file, value)));
  }
  const keys = isNamed ? Object.fromEntries(form.map((name, i) => [name, columns[i]])) : columns[0];
  const codes = new GroupKeys(keys, call.memory.child()).codesOf(call, keys);
  if (codes.some((code, row) => code !== row)) throw file.damaged('a key is repeated');
  return keys;
}

/**
 * A saved accumulator, as a part that can be merged into these totals.
 * @param {Call} call
 * @param {Totals} totals
 * @param {unknown} bytes
 * @returns {Steps<Part>}
 */
export function loadPart(call, { reduction, doubles }, bytes) {
  return readFile(call, 'other', bytes, FORMAT, function* (file) {
    checkSameSettings(call, file.metadata, reduction);
    const { row_shape: stated, has_rows: hasRows } = file.metadata;
    const dtype = DTYPES.get(file.metadata.dtype);
    if (!dtype || dtype.read !== dtype || dtype.parts !== 1 || !Array.isArray(stated)) {
      throw file.damaged('its values are of no known dtype or shape');
    }
    const [size, ...cell] = file.shape('summaries', float64, [-1, ...stated, doubles]);
    const contents = { keys: undefined, size, rowShape: cell.slice(0, -1), dtype, hasRows: hasRows === true };
    const part = makePart(call, contents, doubles);
    yield* file.read('summaries', { at: part.at, bytes: part.length * float64.bytes });
    return { ...part, keys: yield* readKeys(call, file, size) };
  });
}
