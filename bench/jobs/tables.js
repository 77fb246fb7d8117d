// Grouped statistics of 3 million flights. DuckDB and Polars already hold the table; segdist starts from its Arrow columns.
import { tableFromIPC } from 'apache-arrow';
import { accumulate, accumulator, factorize, scatter, topK } from 'segdist';
import { cached, flights, require } from './data.js';

/** @import { Job } from './index.js' */

const QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95];
const STATISTICS = /** @type {const} */ (['count', 'mean', 'std']);
const OF_SAMPLE = { skipNaN: true, correction: 1 };

/**
 * The query's column `checked` is what the other contenders return.
 * @param {Uint8Array} bytes
 * @param {string} sql
 */
async function inDuckDb(bytes, sql) {
  const duckdb = require('@duckdb/duckdb-wasm/dist/duckdb-node-blocking.cjs');
  const bundle = { mainModule: require.resolve('@duckdb/duckdb-wasm/dist/duckdb-eh.wasm') };
  const database = await duckdb.createDuckDB(
    { mvp: bundle, eh: bundle },
    new duckdb.VoidLogger(),
    duckdb.NODE_RUNTIME,
  );
  await database.instantiate();
  const connection = database.connect();
  connection.query('set autoinstall_known_extensions = false; set autoload_known_extensions = false');
  connection.insertArrowFromIPCStream(bytes, { name: 'flights' });
  return () => connection.query(sql).getChild('checked');
}

/** @type {(bytes: Uint8Array, query: (frame: any, delay: any) => any) => () => unknown} */
function inPolars(bytes, query) {
  process.env.POLARS_MAX_THREADS = '1';
  const polars = require('nodejs-polars');
  const frame = polars.readIPCStream(Buffer.from(bytes)).rechunk();
  return () => query(frame, polars.col('delay')).getColumn('checked').toArray();
}

const totalOf = (/** @type {Iterable<unknown>} */ values) =>
  [...values].map(Number).reduce((sum, value) => sum + (value || 0), 0);

/**
 * @param {{ target: number, sql: string, segdist: (table: any) => Promise<unknown>, polars?: (frame: any, delay: any) => any }} recipes
 * @returns {Job}
 */
const query = ({ target, sql, segdist, polars }) => ({
  target,
  input: flights,
  contenders: {
    segdist(bytes) {
      const table = tableFromIPC(bytes);
      return () => segdist(table);
    },
    'DuckDB-wasm': (bytes) => inDuckDb(bytes, sql),
    ...(polars && { 'Polars (native)': (bytes) => inPolars(bytes, polars) }),
  },
  async check(values, bytes) {
    const [expected] = await cached(sql.replace(/\W+/g, '-'), Float64Array, async () =>
      Float64Array.of(totalOf((await inDuckDb(bytes, sql))())),
    );
    const total = totalOf(values);
    if (!(Math.abs(total / expected - 1) < 1e-9))
      throw new Error(`the total is ${total}, but should be ${expected}`);
  },
});

const statisticsBy = (/** @type {string} */ keys) =>
  `select ${keys}, count(delay), avg(delay), stddev(delay) checked from flights group by ${keys}`;
const statisticsOf = (/** @type {any} */ delay) => [
  delay.count().alias('count'),
  delay.mean().alias('mean'),
  delay.std().alias('checked'),
];
const byOrigin = (/** @type {any} */ table) => factorize(table.getChild('origin')).index;

/** @type {Record<string, Job>} */
export const JOBS = {
  'statistics by airport': query({
    target: 3,
    sql: statisticsBy('origin'),
    segdist: async (table) =>
      (await scatter(table.getChild('delay'), byOrigin(table), STATISTICS, OF_SAMPLE)).std.data,
    polars: (frame, delay) => frame.groupBy('origin').agg(...statisticsOf(delay)),
  }),

  'statistics by route': query({
    target: 3,
    sql: statisticsBy('origin, destination'),
    async segdist(table) {
      const { index } = factorize({
        origin: table.getChild('origin'),
        destination: table.getChild('destination'),
      });
      return (await scatter(table.getChild('delay'), index, STATISTICS, OF_SAMPLE)).std.data;
    },
    polars: (frame, delay) => frame.groupBy(['origin', 'destination']).agg(...statisticsOf(delay)),
  }),

  'mean by a number key': query({
    target: 1.7,
    sql: 'select distance, avg(delay) checked from flights group by distance',
    async segdist(table) {
      const { index } = factorize(table.getChild('distance'));
      return (await scatter(table.getChild('delay'), index, 'mean', { skipNaN: true })).data;
    },
    polars: (frame, delay) => frame.groupBy('distance').agg(delay.mean().alias('checked')),
  }),

  'five quantiles by airport': query({
    target: 2,
    sql: `select q, q[5] checked from (select quantile_cont(delay, [${QUANTILES}]) q from flights group by origin)`,
    async segdist(table) {
      const { data } = await scatter(table.getChild('delay'), byOrigin(table), 'quantile', {
        q: QUANTILES,
        skipNaN: true,
      });
      return data.filter((_, i) => i % 5 === 4);
    },
  }),

  'top 3 by airport': query({
    target: 3,
    sql: 'select list_sum(max(delay, 3))::double checked from flights group by origin',
    segdist: async (table) =>
      (await topK(table.getChild('delay'), 3, { index: byOrigin(table) })).values.data,
  }),

  'statistics by airport, in pieces': query({
    target: 3,
    sql: statisticsBy('origin'),
    async segdist(table) {
      const totals = await accumulator(STATISTICS, OF_SAMPLE);
      for (const batch of table.batches)
        await accumulate(totals, batch.getChild('delay'), { keys: batch.getChild('origin') });
      const { values } = totals.result();
      totals.dispose();
      return values.std.data;
    },
  }),
};
