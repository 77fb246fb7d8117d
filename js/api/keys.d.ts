// Keys that group rows.
import type { ArrowColumn, Dimensioned, Resident, Shaped, Tensor } from './tensor.js';

export type Key = string | number | bigint | boolean | symbol | Date | null | undefined;

/** One key for each row. */
export type KeyColumn = Iterable<Key> | ArrowColumn | Shaped | Dimensioned | Resident;

/** A `Table` or `RecordBatch` of apache-arrow, or a `Table` of Flechette. */
export interface ArrowTable {
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): unknown;
}

/** The type of a column's distinct keys. Arrow's 64-bit integers are bigints, and its times milliseconds. */
export type KeyOf<Column> = Column extends ArrowColumn
  ? string | number | bigint | boolean | null
  : Column extends Iterable<infer K>
    ? K extends undefined
      ? null
      : number extends K
        ? K | null
        : K
    : Column extends { dtype: 'int64' | 'uint64' }
      ? bigint
      : Column extends Tensor<any> | Resident
        ? number | null
        : string | number | bigint | boolean | null;

export interface FactorizeOptions {
  /** Orders the keys, with strings by code unit and `null` last. By default they come as they first appear. */
  sort?: boolean;
}

export interface Factorized<Keys> {
  /** An id for each row, to pass as `index`. */
  index: Tensor<'int32'>;
  /** By id. */
  keys: Keys;
}

/** Numbers the distinct keys, for `scatter`. `null`, `undefined` and NaN are one key, `null`. */
export function factorize<Column extends KeyColumn>(
  keys: Column,
  options?: FactorizeOptions,
): Factorized<KeyOf<Column>[]>;
/** Numbers the distinct rows of a table. */
export function factorize(
  table: ArrowTable,
  options?: FactorizeOptions,
): Factorized<Record<string, KeyOf<ArrowColumn>[]>>;
/** Numbers the distinct rows of several named columns. */
export function factorize<Columns extends { [Name in keyof Columns]: KeyColumn }>(
  columns: Columns & object,
  options?: FactorizeOptions,
): Factorized<{ -readonly [Name in keyof Columns]: KeyOf<Columns[Name]>[] }>;

export {};
