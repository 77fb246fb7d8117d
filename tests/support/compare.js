// Comparing results with what is expected. `expect` is too slow to call for each element.
import { bytesOf, rangeOf, realOf, STORAGE } from './tensors.js';

const { abs } = Math;
const { isFinite, isNaN } = Number;
const LIMITS = {
  float32: { smallest: 2 ** -126, largest: 2 ** 128 - 2 ** 104 },
  float64: { smallest: 2 ** -1022, largest: Number.MAX_VALUE },
};

function isWithin(got, want, tolerance, { smallest, largest }) {
  if (!isFinite(want)) return got === want || (isNaN(got) && isNaN(want));
  if (got === want) return true;
  if (!tolerance) return false;
  // Beyond the normal range, the contract allows an infinity above and one smallest number below.
  if (abs(got) > largest) return (got > 0 ? want : -want) + tolerance > largest;
  return abs(got - want) <= tolerance + (abs(want) < smallest ? smallest : 0);
}

function tensorMismatch(got, { dtype, shape, data, tolerance }, path) {
  if (got?.dtype !== dtype) return `${path} is ${got?.dtype}, not ${dtype}`;
  if (`${got.shape}` !== `${shape}`) return `${path} has shape [${got.shape}], not [${shape}]`;
  const storage = got.data[Symbol.toStringTag];
  if (storage !== STORAGE[dtype].name || got.data.length !== data.length) {
    return `${path} is stored in a ${storage} of ${got.data.length}`;
  }
  const limits = LIMITS[realOf(dtype)];
  const exact = !tolerance || rangeOf(dtype);
  for (let i = 0; i < data.length; i++) {
    const allowed = exact ? 0 : tolerance[i];
    if (!isWithin(got.data[i], data[i], allowed, limits)) {
      return `${path}.data[${i}] is ${got.data[i]}, not ${data[i]} ± ${allowed}`;
    }
  }
  return undefined;
}

/** Applies `compare` to each pair of tensors in two results, and gives its first complaint. */
function firstComplaint(compare, got, want, path) {
  if ('dtype' in want) return compare(got, want, path);
  const keys = Object.keys(want);
  if (`${Object.keys(got).sort()}` !== `${keys.sort()}` || Array.isArray(got) !== Array.isArray(want)) {
    return `${path} has the keys ${Object.keys(got)}, not ${keys}`;
  }
  return keys.map((key) => firstComplaint(compare, got[key], want[key], `${path}.${key}`)).find(Boolean);
}

/**
 * How a result differs from `{ dtype, shape, data, tolerance? }`, or from an array or object of those.
 * Undefined if it does not.
 */
export function mismatch(got, want) {
  return firstComplaint(tensorMismatch, got, want, 'result');
}

/** How two results differ, bit for bit. Undefined if they do not. */
export function bitMismatch(got, want) {
  const compare = (a, b, path) =>
    a.dtype === b.dtype && `${a.shape}` === `${b.shape}` && bytesOf(a.data).equals(bytesOf(b.data))
      ? undefined
      : (tensorMismatch(a, b, path) ?? `${path} differs in the bits of a zero or a NaN`);
  return firstComplaint(compare, got, want, 'result');
}

/** What a call throws or rejects with. Undefined if it succeeds. */
export async function failureOf(call) {
  try {
    await call();
  } catch (error) {
    return error;
  }
  return undefined;
}
