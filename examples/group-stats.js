// GROUP BY on an Arrow table with string keys and missing values: at once, and batch by batch.
import { tableFromJSON } from 'apache-arrow';
import { accumulate, accumulator, factorize, scatter, topK } from 'segdist';

// A file would come in through tableFromIPC.
const monday = tableFromJSON([
  { shop: 'north', price: 10 },
  { shop: 'south', price: 4 },
  { shop: 'north', price: null },
  { shop: 'pier', price: null },
]);
const tuesday = tableFromJSON([
  { shop: 'north', price: 14 },
  { shop: null, price: 7 },
  { shop: 'south', price: 6 },
  { shop: 'south', price: 11 },
]);
const sales = monday.concat(tuesday);

// Columns go in as they are. Null keys form one group; null prices are NaN, which skipNaN leaves out.
const SAMPLE = { skipNaN: true, correction: 1 };
const prices = sales.getChild('price');
const { index, keys } = factorize(sales.getChild('shop'));
const { count, mean, median, std } = await scatter(prices, index, ['count', 'mean', 'median', 'std'], SAMPLE);
const dearest = (await topK(prices, 2, { index })).values.toArray();

export const table = keys.map((shop, i) => ({
  shop,
  count: count.data[i],
  mean: mean.data[i],
  median: median.data[i],
  std: std.data[i],
  dearest: dearest[i],
}));
console.table(table);

// An accumulator gives the same from one batch at a time, so the table need never be whole in memory.
const totals = await accumulator('mean', SAMPLE);
for (const batch of sales.batches) {
  await accumulate(totals, batch.getChild('price'), { keys: batch.getChild('shop') });
}
export const streamed = totals.result();
totals.dispose();
console.log(streamed.keys, streamed.values.toArray());
