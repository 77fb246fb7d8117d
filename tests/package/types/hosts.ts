// The types of hosts and of neighbouring libraries fit without casts.
import type { NdArray } from 'ndarray';
import { Tensor } from 'onnxruntime-common';
import { configure, fromBytes, mean, sum } from 'segdist/sync';

declare const view: NdArray<Float32Array>;
declare const modelOutput: Tensor;

configure({ wasm: new WebAssembly.Module(new Uint8Array()) });
sum(Buffer.alloc(1), { signal: new AbortController().signal });
mean(modelOutput, { weights: new Tensor('int64', [1n]) });
new Blob([fromBytes(Buffer.alloc(4), { dtype: 'float32' }).data]);

const { dtype, data, shape } = mean(view, { axis: 0 });
new Tensor(dtype, data, shape);
