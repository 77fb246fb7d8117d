// Sentence embeddings from a transformer's output: the mean over the tokens that are not padding.
import { mean } from 'segdist';

// Both are laid out as ONNX Runtime and Transformers.js return them.
const hidden = {
  type: 'float32',
  dims: [2, 3, 2], // sentences, tokens, features
  data: Float32Array.of(1, 2, 3, 4, 5, 9, 10, 20, 30, 40, NaN, NaN),
};
const attentionMask = { type: 'int64', dims: [2, 3], data: BigInt64Array.of(1n, 1n, 1n, 1n, 1n, 0n) };

// A token of weight 0 is left out, whatever it holds.
export const sentences = await mean(hidden, { axis: 1, weights: attentionMask });

console.log(sentences.toArray());
