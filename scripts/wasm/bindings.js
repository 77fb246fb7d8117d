// Writes the JS bindings of a header of the C API: its constants, and a typed function for each of its
// own. A pointer to a constant struct is a plain object in JS, as an argument and as a result.
import { roundUp } from './headers.js';

/** @import { Header, Signature, Type } from './headers.js' */

/** The view of js/engine/arguments.js through which each kind of scalar is written. */
const VIEWS = { bool: 'bytes', float: 'floats', double: 'doubles' };
const GETTERS = { bool: 'getUint8', int: 'getInt32', float: 'getFloat32', double: 'getFloat64' };

/**
 * @param {Type} type
 * @param {boolean} given whether JS gives it, and so may leave fields out
 * @returns {string}
 */
function jsType(type, given) {
  if (type.kind === 'struct') {
    const mark = given ? '?' : '';
    return `{ ${type.fields.map((field) => `${field.name}${mark}: ${jsType(field.type, given)}`).join(', ')} }`;
  }
  if (type.kind === 'array') return `${given ? 'ArrayLike' : 'Array'}<${jsType(type.of, given)}>`;
  if (type.kind === 'string' && !given) return 'string';
  return type.kind === 'bool' ? 'boolean' : type.kind === 'void' ? 'void' : 'number';
}

/**
 * Statements that write `value` to the arguments, which are zero where it is missing.
 * @param {Type} type
 * @param {string} value
 * @param {number} offset in bytes
 * @param {[counter: string, stride: number][]} loops over the arrays that it lies in
 * @returns {string[]}
 */
function writing(type, value, offset, loops = []) {
  if (type.kind === 'struct') {
    const fields = type.fields.flatMap((field) =>
      writing(field.type, `${value}.${field.name}`, offset + field.offset, loops),
    );
    return [`if (${value}) {`, ...fields.map((line) => `  ${line}`), '}'];
  }
  if (type.kind === 'array') {
    const i = `i${loops.length}`;
    const each = writing(type.of, `${value}[${i}]`, offset, [...loops, [i, type.of.size]]);
    const loop = `for (let ${i} = 0; ${i} < Math.min(${value}?.length ?? 0, ${type.length}); ${i}++) {`;
    return [loop, ...each.map((line) => `  ${line}`), '}'];
  }
  const view = VIEWS[/** @type {keyof VIEWS} */ (type.kind)] ?? 'words';
  const index = [offset / type.size, ...loops.map(([i, stride]) => `${i} * ${stride / type.size}`)];
  return [`${view}[${index.join(' + ')}] = ${value} ?? 0;`];
}

/**
 * An expression that reads a value from the memory's `view`.
 * @param {Type} type
 * @param {string} at
 * @returns {string}
 */
function reading(type, at) {
  if (type.kind === 'struct') {
    return `{ ${type.fields.map((field) => `${field.name}: ${reading(field.type, `${at} + ${field.offset}`)}`).join(', ')} }`;
  }
  if (type.kind === 'array') {
    const i = `i${at.length}`;
    return `Array.from({ length: ${type.length} }, (_, ${i}) => (${reading(type.of, `${at} + ${i} * ${type.of.size}`)}))`;
  }
  const read = `view.${GETTERS[/** @type {keyof GETTERS} */ (type.kind)] ?? 'getUint32'}(${at}, true)`;
  return type.kind === 'bool' ? `${read} !== 0` : type.kind === 'string' ? `readString(${read})` : read;
}

/**
 * Statements that return what `call` gives, as JS wants it.
 * @param {Type} type
 * @param {string} call
 */
function returning(type, call) {
  if (type.kind === 'pointer' && type.to)
    return [`const at = ${call} >>> 0;`, `return ${reading(type.to, 'at')};`];
  if (type.kind === 'string') return [`return readString(${call} >>> 0);`];
  if (type.kind === 'bool') return [`return ${call} !== 0;`];
  // An address above 2 GiB arrives negative.
  if (type.kind === 'pointer' || type.kind === 'unsigned') return [`return ${call} >>> 0;`];
  return [type.kind === 'void' ? `${call};` : `return ${call};`];
}

/** @param {Type} type */
const pointee = (type) => (type.kind === 'pointer' && type.to) || type;

/** @param {Signature} signature */
function bindingOf({ name, parameters, result }) {
  let end = 0;
  /** @type {string[]} */
  const writes = [];
  const passed = parameters.map((parameter) => {
    if (parameter.type.kind === 'struct') throw new Error(`${name} must take ${parameter.name} by pointer`);
    const type = pointee(parameter.type);
    if (type === parameter.type) return parameter.name;
    const offset = end;
    end = roundUp(offset + type.size, 16);
    writes.push(...writing(type, parameter.name, offset));
    return `${parameter.name} ? argumentsAt + ${offset} : 0`;
  });
  const body = [
    'const wasm = (kernels ??= load(MODULES));',
    ...(end ? [`wasm.sd_arguments(${end});`, ...writes] : []),
    ...returning(result, `wasm.${name}(${passed.join(', ')})`),
  ];
  const optional = (/** @type {Type} */ type) => (pointee(type) === type ? '' : ' | undefined');
  return [
    '/**',
    ...parameters.map(
      ({ name, type }) => ` * @param {${jsType(pointee(type), true)}${optional(type)}} ${name}`,
    ),
    ` * @returns {${jsType(pointee(result), false)}}`,
    ' */',
    `export function ${name}(${parameters.map((parameter) => parameter.name).join(', ')}) {`,
    ...body.map((line) => `  ${line}`),
    '}',
    '',
  ];
}

/**
 * @param {string} name
 * @param {Header} header
 * @param {string[]} modules those that its functions need
 */
export function bindingsOf(name, { constants, structs, functions }, modules) {
  return [
    `// Generated by \`make\` from include/segdist/${name}.h, which states each contract. Do not edit.`,
    '// @ts-nocheck',
    "import { argumentsAt, bytes, doubles, floats, readString, view, words } from '../engine/arguments.js';",
    "import { load } from '../engine/engine.js';",
    ...modules.map((module) => `import ${module}Module from './${module}.wasm';`),
    '',
    `const MODULES = [${modules.map((module) => `${module}Module`).join(', ')}];`,
    'let kernels;',
    '',
    ...[...constants].map(
      ([constant, value]) => `export const ${constant} = /** @type {number} */ (${value});`,
    ),
    '',
    ...structs.map(
      (struct) => `/** @typedef {${jsType(struct, true)}} ${'name' in struct && struct.name} */`,
    ),
    '',
    ...functions.flatMap(bindingOf),
  ].join('\n');
}
