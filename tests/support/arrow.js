// Random Arrow columns, beside the plain values that they hold.
import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import { filled } from './random.js';

const { ceil } = Math;

function bitmapOf(flags) {
  const bytes = new Uint8Array(ceil(flags.length / 64) * 8);
  flags.forEach((flag, i) => (bytes[i >> 3] |= Boolean(flag) << (i & 7)));
  return bytes;
}

const validityOf = (values) => ({
  length: values.length,
  nullCount: values.filter((value) => value === null).length,
  nullBitmap: bitmapOf(values.map((value) => value !== null)),
});

/** What lies under a null: a value that would be an error if it were read. */
const rubbishOf = (type) => ((type.indices ?? type).ArrayType.name.startsWith('Big') ? 2n ** 62n : -77);

/** A chunk of stored values. */
export function chunkOf(type, values, more) {
  if (arrow.DataType.isBool(type)) {
    return arrow.makeData({ type, data: bitmapOf(values.map((flag) => flag ?? 1)), ...validityOf(values) });
  }
  if (/^(Large)?Utf8/.test(type)) {
    const builder = arrow.makeBuilder({ type, nullValues: [null] });
    for (const value of values) builder.append(value);
    return builder.finish().flush();
  }
  const { ArrayType } = type.indices ?? type;
  const data = filled(ArrayType, values.length, (i) => values[i] ?? rubbishOf(type));
  return arrow.makeData({ type, data, ...validityOf(values), ...more });
}

export function listChunkOf(type, rows) {
  const child = chunkOf(
    type.valueType,
    rows.flatMap((row) => row ?? Array(type.listSize).fill(rubbishOf(type.valueType))),
  );
  return arrow.makeData({ type, child, ...validityOf(rows) });
}

/**
 * A Vector of up to `most` values in each of a few chunks: some empty, some all null, some sliced inside a byte.
 * `makeChunk(length, maybeNull)` gives a Data and its values.
 */
export function randomVector(random, most, makeChunk) {
  const nullable = random.chance(0.7);
  const chunks = filled(Array, random.int(1, 4), () => {
    const length = random.chance(0.15) ? 0 : random.int(1, most);
    const share = nullable ? random.pick([0, 0.05, 0.5, 1]) : 0;
    const skipped = random.pick([0, random.int(1, 70)]);
    const [data, values] = makeChunk(skipped + length, (value) => (random.chance(share) ? null : value));
    return [data.slice(skipped, length), values.slice(skipped)];
  });
  return [new arrow.Vector(chunks.map(([data]) => data)), chunks.flatMap(([, values]) => values)];
}

/** Chunks whose dictionaries may differ, extend each other, and hold nulls and repeats. */
export function dictionaryChunks(random, valueType, draw, read = (value) => value) {
  const Index = random.pick([arrow.Int8, arrow.Uint16, arrow.Int32, arrow.Int64]);
  const type = new arrow.Dictionary(valueType, new Index());
  const nullShare = random.pick([0, 0.2]);
  let [parts, entries] = [[], []];
  return (length, maybeNull) => {
    if (random.chance(0.3)) [parts, entries] = [[], []];
    if (!parts.length || random.chance(0.5)) {
      const added = filled(Array, random.int(1, 25), () => (random.chance(nullShare) ? null : draw()));
      [parts, entries] = [parts.concat(chunkOf(valueType, added)), entries.concat(added)];
    }
    const codes = filled(Array, length, () => maybeNull(random.int(0, entries.length - 1)));
    const stored = codes.map((code) => (code !== null && Index === arrow.Int64 ? BigInt(code) : code));
    const values = codes.map((code) =>
      code === null || entries[code] === null ? null : read(entries[code]),
    );
    return [chunkOf(type, stored, { dictionary: new arrow.Vector(parts) }), values];
  };
}

/** The same column, as each library reads it from an IPC stream. */
export function throughIpc(vector) {
  const bytes = arrow.tableToIPC(new arrow.Table({ x: vector }), 'stream');
  return [arrow, flechette].map((library) => library.tableFromIPC(bytes).getChild('x'));
}
