// GROUP BY over records with string keys and missing values.
import { factorize, scatter } from 'segdist';

const sales = [
  { shop: 'north', price: 10 },
  { shop: 'south', price: 4 },
  { shop: 'north', price: null },
  { shop: 'pier', price: null },
  { shop: 'north', price: 14 },
  { shop: null, price: 7 },
  { shop: 'south', price: 6 },
  { shop: 'south', price: 11 },
];

// Missing keys form one group, null. Missing prices are read as NaN, which skipNaN leaves out.
const { index, keys } = factorize(sales.map(({ shop }) => shop));
const prices = sales.map(({ price }) => price);
const { count, mean, median, std } = await scatter(prices, index, ['count', 'mean', 'median', 'std'], {
  skipNaN: true,
  correction: 1,
});

export const table = keys.map((shop, i) => ({
  shop,
  count: count.data[i],
  mean: mean.data[i],
  median: median.data[i],
  std: std.data[i],
}));
console.table(table);
