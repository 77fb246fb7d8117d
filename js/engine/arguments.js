// The views through which the bindings in js/wasm/ pass structs and strings.

/** Where the structs of a call are written, and that place as each kind of number. */
export let argumentsAt = 0;
/** @type {Uint8Array} */
export let bytes;
/** @type {Int32Array} */
export let words;
/** @type {Float32Array} */
export let floats;
/** @type {Float64Array} */
export let doubles;
/** All of the memory. @type {DataView} */
export let view;

/**
 * @param {ArrayBuffer} buffer the memory's, which growth replaces
 * @param {number} at
 */
export function viewArguments(buffer, at) {
  argumentsAt = at;
  bytes = new Uint8Array(buffer, at);
  words = new Int32Array(buffer, at);
  floats = new Float32Array(buffer, at);
  doubles = new Float64Array(buffer, at);
  view = new DataView(buffer);
}

/** @param {number} at the address of a C string of ASCII, or 0 for '' */
export function readString(at) {
  let text = '';
  for (let code; at && (code = view.getUint8(at + text.length));) text += String.fromCharCode(code);
  return text;
}
