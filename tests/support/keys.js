// A plain reference for factorize.

/** A string that two keys share just if they are equal. */
function identityOf(key) {
  if (typeof key === 'bigint' || Number.isInteger(key)) return `number ${BigInt(key)}`;
  return key instanceof Date ? `date ${key.getTime()}` : `${typeof key} ${key}`;
}

const keyOf = (value) =>
  Number.isNaN(value instanceof Date ? value.getTime() : value) ? null : (value ?? null);

function compareKeys(a, b) {
  const rank = (key) =>
    key === null ? 9 : { boolean: 0, number: 1, bigint: 1, object: 2, string: 3 }[typeof key];
  return rank(a) - rank(b) || Number(a > b) - Number(a < b);
}

/** The ids of the rows of some arrays, and each array's keys. */
export function factorizeRows(columns, sort) {
  const firsts = columns.map(() => new Map());
  const distinct = new Map();
  const names = Array.from(columns[0], (_, i) => {
    const identities = columns.map((column) => identityOf(keyOf(column[i])));
    // A key is given as it first appeared in its column.
    identities.forEach(
      (identity, c) => firsts[c].has(identity) || firsts[c].set(identity, keyOf(columns[c][i])),
    );
    const name = JSON.stringify(identities);
    distinct.set(
      name,
      identities.map((identity, c) => firsts[c].get(identity)),
    );
    return name;
  });
  const rows = [...distinct];
  if (sort) rows.sort(([, a], [, b]) => a.reduce((order, key, c) => order || compareKeys(key, b[c]), 0));
  const ids = new Map(rows.map(([name], id) => [name, id]));
  return {
    index: names.map((name) => ids.get(name)),
    keys: columns.map((_, c) => rows.map(([, row]) => row[c])),
  };
}

/** Where two lists first differ, or -1. Far quicker than Jest's comparison. */
export function firstDifference(actual, expected) {
  return actual.length === expected.length
    ? expected.findIndex((value, i) => !Object.is(value, actual[i]))
    : 0;
}
