// All text in a file is JSON in ASCII. Escapes carry any JS string, even one that UTF-8 cannot.

/** String.fromCharCode takes its codes on the stack. */
const CODES_AT_ONCE = 8192;

/** @param {unknown} value */
export function toAsciiJson(value) {
  return JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * @param {string} text
 * @returns {any} undefined if it is not JSON
 */
export function fromJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {string} text */
export function encodeAscii(text) {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {Uint8Array} bytes */
export function decodeAscii(bytes) {
  let text = '';
  for (let first = 0; first < bytes.length; first += CODES_AT_ONCE) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(first, first + CODES_AT_ONCE));
  }
  return text;
}
