// Packing a weight matrix for the product tile. A Resident is packed only once.
import { sd_packed_weights_bytes, sd_plan_pack_weights } from '../wasm/layers.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 */

/**
 * The addresses of a Resident's packed forms, by layout. Its store holds them, so they are freed with it.
 * @type {WeakMap<Store, Map<string, number>>}
 */
const packedForms = new WeakMap();

/**
 * The weights as the kernels take them.
 * @param {Call} call
 * @param {Operand} weight `[outputs, inputs]`
 * @param {Dtype} dtype
 * @returns {Steps<{ dtype: number, outputs: number, inputs: number, packed: number }>}
 */
export function* packWeights(call, weight, dtype) {
  const { shape, at, store: owner } = weight;
  const layout = `${at} ${shape} ${dtype.name}`;
  const forms = (owner && packedForms.get(owner)) ?? new Map();
  const weights = { dtype: dtype.code, outputs: shape[0], inputs: shape[1], packed: forms.get(layout) ?? 0 };
  if (weights.packed) return weights;
  if (owner) packedForms.set(owner, forms);

  const store = call.memory.child();
  weights.packed = store.allocate(sd_packed_weights_bytes(weights));
  const matrix = call.inputs.stage(weight, dtype);
  const job = call.memory.job();
  sd_plan_pack_weights(job, weights, matrix);
  call.progress.share = 0.1;
  yield job;
  // Another call may have packed it meanwhile.
  if (owner && !forms.has(layout)) {
    owner.hold(store);
    forms.set(layout, weights.packed);
  }
  return weights;
}
