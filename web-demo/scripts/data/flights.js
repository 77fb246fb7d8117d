// The three million flights of `vega-datasets`, from Parquet to Arrow.
import { dictionary, int16, tableFromArrays, tableToIPC, uint8, utf8 } from '@uwdata/flechette';
import { asyncBufferFromFile, parquetRead } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { pathIn } from './packages.js';

/**
 * @param {string} name
 * @returns {Promise<any[]>}
 */
async function readColumn(name) {
  /** @type {import('hyparquet').ColumnData[]} */
  const chunks = [];
  await parquetRead({
    file: await asyncBufferFromFile(pathIn('vega-datasets', 'data/flights-3m.parquet')),
    columns: [name],
    compressors,
    onChunk: (chunk) => chunks.push(chunk),
  });
  chunks.sort((a, b) => a.rowStart - b.rowStart);
  return chunks.flatMap(({ columnData }) => Array.from(columnData));
}

/** The columns as plain arrays. Months and weekdays count from 0, which is January or Monday. */
export async function readFlights() {
  /** The file holds local times, which are read as if in UTC. @type {Date[]} */
  const dates = await readColumn('date');
  return {
    origin: await readColumn('origin'),
    destination: await readColumn('destination'),
    month: dates.map((date) => date.getUTCMonth()),
    weekday: dates.map((date) => (date.getUTCDay() + 6) % 7),
    hour: dates.map((date) => date.getUTCHours()),
    delay: (await readColumn('delay')).map(Number),
  };
}

export async function packFlights() {
  // There are fewer than 256 airports.
  const airport = () => dictionary(utf8(), uint8());
  const types = {
    origin: airport(),
    destination: airport(),
    month: uint8(),
    weekday: uint8(),
    hour: uint8(),
    delay: int16(),
  };
  const table = tableFromArrays(await readFlights(), { types });
  return /** @type {Uint8Array} */ (tableToIPC(table, { format: 'stream' }));
}
