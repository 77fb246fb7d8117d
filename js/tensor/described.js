// Inputs that describe their data with a shape: our own, and the arrays of other libraries.
import { shown } from '../checks/errors.js';
import { convert } from './convert.js';
import { dtypeNamed, dtypeOfArray, sizeOf } from './dtypes.js';
import { flatten } from './nested.js';
import { readShape } from './shape.js';
import { densify } from './strided.js';
import { isList, storageOf } from './values.js';

/**
 * @import { Dtype } from './dtypes.js'
 * @import { Contents } from './operand.js'
 * @import { Reader } from './reader.js'
 */

/** Names that say no more than the data's own class: kinds of storage, and NumPy's codes such as f8. */
const STORAGE_NAME = /^(array|buffer|generic|uint8_clamped|big(u?)int64|bool|b1|[iu][1248]|f[48])$/;
const NUMPY_CODES = new Map([
  ['c8', 'complex64'],
  ['c16', 'complex128'],
  ['f2', 'float16'],
]);

/**
 * What an object that cannot be read is, and what to pass in its place; or nothing, if it has data and a shape.
 * @param {string} name
 * @param {any} input
 */
function refusalOf(name, input) {
  if (input?.indptr || (isList(input?.row) && isList(input.col))) {
    return 'a sparse matrix; pass a dense one, or reduce the rows of a CSR matrix with segment(data, indptr)';
  }
  if (typeof input?.data === 'function') {
    return `a tensor that keeps its data elsewhere; pass { data: await ${name}.data(), shape: ${name}.shape }`;
  }
  if (input?.data !== undefined && (input.shape ?? input.dims) !== undefined) return undefined;
  if (input?.getChild) return `a table; pass one column, as ${name}.getChild(name) gives it`;
  if (input?.data && input.width && input.height) {
    return `an image; pass { data: ${name}.data, shape: [${name}.height, ${name}.width, ${input.channels ?? 4}] }`;
  }
  const method = ['to2DArray', 'toArray', 'tolist'].find((method) => typeof input?.[method] === 'function');
  if (method) return `another library's array; pass ${name}.${method}()`;
  return `${shown(input)}, but must be a typed array, a nested array, { data, shape }, an Arrow column or a Resident`;
}

/**
 * The dtype that an input names, if that says more than its data does.
 * @param {Reader} reader
 * @param {string} name
 * @param {unknown} stated
 * @param {Dtype | undefined} stored
 */
function statedDtype(reader, name, stated, stored) {
  if (stated === undefined || (typeof stated === 'string' && STORAGE_NAME.test(stated))) return undefined;
  // npyjs widens float16, and keeps its code.
  if (stated === 'f2' && stored?.bytes === 4) return undefined;
  return dtypeNamed(reader, `${name}.dtype`, NUMPY_CODES.get(/** @type {string} */ (stated)) ?? stated);
}

/**
 * @param {Reader} reader
 * @param {string} name
 * @param {any} given
 * @param {Dtype | undefined} named
 * @param {Dtype | undefined} wanted
 */
function readData(reader, name, given, named, wanted) {
  const stored = dtypeOfArray(given);
  if (stored) {
    const dtype = named ?? stored;
    // A complex dtype is stored as its parts, and float16 as its bits.
    if (dtype !== stored && (dtype.Array !== stored.Array || dtype.range)) {
      throw reader.typeError(
        `${name}.data is a ${given[Symbol.toStringTag]}, but ${dtype.name} is stored in a ${dtype.Array.name}`,
      );
    }
    return { data: storageOf(reader, name, given, stored), dtype, plain: false, booleans: false };
  }
  if (!Array.isArray(given)) {
    throw reader.typeError(`${name}.data is ${shown(given)}, but must be a typed array or an array`);
  }
  const flat = flatten(reader, `${name}.data`, given, named ?? wanted);
  const dtype = named ?? flat.dtype;
  const data = convert(reader, { ...flat, name: `${name}.data` }, dtype);
  return { data, dtype, plain: flat.plain && !named, booleans: flat.booleans };
}

/**
 * Where an input's elements lie in its data; undefined if they are simply row-major.
 * @param {any} input
 * @param {number[]} shape
 */
function readView(input, shape) {
  const given = input.stride ?? input.strides;
  if (isList(given)) {
    // One stride too many is enough to refuse them.
    const stride = Array.prototype.slice.call(given, 0, shape.length + 1);
    // numpy-ts keeps the offset in its storage.
    return { shape, stride, offset: input.offset ?? input.storage?.offset };
  }
  const { fortranOrder, fortran_order: fortran = fortranOrder, order } = input;
  if (!fortran && order !== 'F' && order !== 'column-major') return undefined;
  return { shape, stride: shape.map((_, axis) => sizeOf(shape, 0, axis)), offset: 0 };
}

/**
 * @param {Reader} reader
 * @param {string} name
 * @param {any} input anything that is no other form of input
 * @param {Dtype} [wanted] the dtype that the user has asked to convert it to
 * @returns {Contents}
 */
export function readDescribed(reader, name, input, wanted) {
  const refusal = refusalOf(name, input);
  if (refusal) throw reader.typeError(`${name} is ${refusal}`);
  const given = input.data;
  const shape = readShape(reader, input.shape ? `${name}.shape` : `${name}.dims`, input.shape ?? input.dims);
  const stated = input.dtype ?? input.type;
  const named = statedDtype(reader, name, stated, dtypeOfArray(given));
  const stored = readData(reader, name, given, named, wanted);
  const { dtype, plain } = stored;
  const view = readView(input, shape);
  if (!isList(input.stride ?? input.strides) && stored.data.length !== sizeOf(shape) * dtype.parts) {
    throw reader.rangeError(
      `${name}.data has ${stored.data.length} numbers, but shape [${shape}] of ${dtype.name} needs ${sizeOf(shape) * dtype.parts}`,
    );
  }
  /** @type {ReturnType<typeof densify>} */
  const { data, at, store } = view ? densify(reader, name, stored, view) : stored;
  const booleans = stored.booleans || stated === 'bool' || stated === 'b1';
  const originals = data === given || plain ? undefined : [given];
  return { data, at, store, shape, dtype, plain, booleans, originals };
}
