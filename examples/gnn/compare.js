// Runs the six models on the weights that export.py saved, and compares their outputs with PyG's.
// They keep every step in WebAssembly memory, and leave the handles to the garbage collector.
import { readFileSync } from 'node:fs';
import { tensor, upload } from 'segdist';
import { edgeConv } from './edgeconv.js';
import { gat } from './gat.js';
import { gcn } from './gcn.js';
import { gine } from './gine.js';
import { graphSage } from './graphsage.js';
import { transformer } from './transformer.js';

/** @import { Input, Tensor } from 'segdist' */

const saved = JSON.parse(readFileSync(new URL('pyg.json', import.meta.url), 'utf8'));

/** @param {Input} input */
const float32 = (input) => tensor(input, { dtype: 'float32' });
const data = { ...saved.data, x: float32(saved.data.x) };

/** @type {Record<string, { output: Tensor, error: number }>} */
export const results = {};

for (const model of [gcn, graphSage, gat, gine, transformer, edgeConv]) {
  const { weights, output: expected } = saved.models[model.name];
  for (const name of Object.keys(weights)) weights[name] = await upload(float32(weights[name]));
  const output = (await model(data, weights)).download();
  const error = Math.max(...output.data.map((y, i) => Math.abs(y - expected.data[i])));
  results[model.name] = { output, error };
  console.log(`${model.name}: [${output.shape}], within ${error.toExponential(0)} of PyG`);
}
