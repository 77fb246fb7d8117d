// Reads the constants, structs and functions of the C API, from clang's syntax tree.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';

/**
 * A C type, with its size and alignment on wasm32.
 * @typedef {{ size: number, align: number } & (
 *   | { kind: 'void' | 'bool' | 'int' | 'unsigned' | 'float' | 'double' | 'string' }
 *   | { kind: 'array', of: Type, length: number }
 *   | { kind: 'struct', name: string, fields: Field[] }
 *   | { kind: 'pointer', to?: Type }
 * )} Type a pointer has `to` if it points to a constant struct of the API
 * @typedef {{ name: string, type: Type, offset: number }} Field
 * @typedef {{ name: string, parameters: { name: string, type: Type }[], result: Type }} Signature
 * @typedef {{ constants: Map<string, number>, structs: Type[], functions: Signature[] }} Header
 */

/** @type {(kind: 'void' | 'bool' | 'int' | 'unsigned' | 'float' | 'double' | 'string', size: number) => Type} */
const scalar = (kind, size) => ({ kind, size, align: size });

/** The types that the API may use, by name; its own are added as they are met. */
const types = new Map([
  ['void', scalar('void', 0)],
  ['bool', scalar('bool', 1)],
  ['_Bool', scalar('bool', 1)],
  ['int32_t', scalar('int', 4)],
  ['uint32_t', scalar('unsigned', 4)],
  ['float', scalar('float', 4)],
  ['double', scalar('double', 8)],
]);

/**
 * @param {string} spelling
 * @returns {Type}
 */
function typeOf(spelling) {
  const [, element, length, inner] = /^(.*?)\[(\d+)\](.*)$/.exec(spelling) ?? [];
  if (length) {
    const of = typeOf(element + inner);
    return { kind: 'array', of, length: Number(length), size: of.size * Number(length), align: of.align };
  }
  if (spelling.trim() === 'const char *') return scalar('string', 4);
  if (spelling.includes('*')) {
    const to = types.get(/^const (\w+) \*$/.exec(spelling.trim())?.[1] ?? '');
    return { kind: 'pointer', size: 4, align: 4, to: to?.kind === 'struct' ? to : undefined };
  }
  const type = types.get(spelling.replace('const ', '').trim());
  if (!type) throw new Error(`the C API cannot pass ${spelling}; use one of ${[...types.keys()].join(', ')}`);
  return type;
}

/** @type {(node: any, kind: string) => any[]} */
const childrenOf = (node, kind) =>
  (node.inner ?? []).filter((/** @type {any} */ child) => child.kind === kind);
/** @type {(offset: number, unit: number) => number} */
export const roundUp = (offset, unit) => Math.ceil(offset / unit) * unit;

/**
 * @param {string} name
 * @param {any} record
 * @returns {Type}
 */
function structOf(name, record) {
  let end = 0;
  const fields = childrenOf(record, 'FieldDecl').map((field) => {
    const type = typeOf(field.type.qualType);
    const offset = roundUp(end, type.align);
    end = offset + type.size;
    return { name: field.name, type, offset };
  });
  const align = Math.max(...fields.map(({ type }) => type.align));
  return { kind: 'struct', name, fields, align, size: roundUp(end, align) };
}

/** @type {(node: any) => string | undefined} */
const valueOf = (node) =>
  node.kind === 'ConstantExpr' ? node.value : node.inner?.map(valueOf).find(Boolean);

/**
 * @param {Header} header
 * @param {any} node a declaration
 * @param {any} before the one before it, which a typedef may name
 */
function declare(header, node, before) {
  if (node.kind === 'EnumDecl') {
    let value = -1;
    for (const constant of childrenOf(node, 'EnumConstantDecl')) {
      value = Number(valueOf(constant) ?? value + 1);
      header.constants.set(constant.name, value);
    }
  } else if (node.kind === 'TypedefDecl' && node.type.qualType.startsWith('enum ')) {
    types.set(node.name, scalar('int', 4));
  } else if (node.kind === 'TypedefDecl' && before.kind === 'RecordDecl' && before.completeDefinition) {
    const struct = structOf(node.name, before);
    types.set(node.name, struct);
    header.structs.push(struct);
  } else if (node.kind === 'FunctionDecl' && childrenOf(node, 'WebAssemblyExportNameAttr').length) {
    header.functions.push({
      name: node.name,
      parameters: childrenOf(node, 'ParmVarDecl').map(({ name, type }) => ({
        name,
        type: typeOf(type.qualType),
      })),
      result: typeOf(node.type.qualType.replace(/\(.*/, '')),
    });
  }
}

/**
 * Each header of a folder, by its name.
 * @param {string} root the include path
 * @param {string} folder
 */
export function readHeaders(root, folder) {
  const files = readdirSync(join(root, folder)).sort();
  const flags = ['--target=wasm32', '-ffreestanding', '-std=c11', `-I${root}`, '-fsyntax-only'];
  const tree = execFileSync('clang', [...flags, '-Xclang', '-ast-dump=json', '-xc', '-'], {
    input: files.map((file) => `#include "${folder}/${file}"\n`).join(''),
    maxBuffer: 1 << 28,
  });
  /** @type {Map<string, Header>} */
  const headers = new Map(
    files.map((file) => [basename(file, '.h'), { constants: new Map(), structs: [], functions: [] }]),
  );
  // clang names a location's file only where it differs from that of the location before.
  let file = '';
  /** @param {any} node */
  const follow = (node) => {
    for (const [key, value] of Object.entries(node ?? {})) {
      if (key === 'file') file = value;
      else if (key !== 'includedFrom' && typeof value === 'object') follow(value);
    }
  };
  let before;
  for (const node of JSON.parse(String(tree)).inner) {
    follow(node.loc);
    const header = file.startsWith(root) && headers.get(basename(file, '.h'));
    if (header) declare(header, node, before);
    follow(node);
    before = node;
  }
  return headers;
}
