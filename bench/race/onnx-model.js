// Builds ONNX models in memory, and loads them.
import proto from 'onnx-proto';
import { InferenceSession, Tensor } from 'onnxruntime-web';

const { ModelProto, TensorProto, AttributeProto } = proto.onnx;
export const { FLOAT, INT32, INT64 } = TensorProto.DataType;

/** @typedef {Float32Array | Int32Array | BigInt64Array} Data */
/** @typedef {Record<string, [Data, number[]]>} Inputs each with its shape */

const typeOf = (/** @type {Data} */ data) =>
  data instanceof Float32Array ? FLOAT : data instanceof Int32Array ? INT32 : INT64;

/** @type {(data: Data, dims: number[], name?: string) => object} */
const tensorProto = (data, dims, name) => ({
  name,
  dims,
  dataType: typeOf(data),
  rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
});

/** @param {[string, any]} entry a bare number is an integer */
function attributeProto([name, value]) {
  const types = AttributeProto.AttributeType;
  if (typeof value === 'string') return { name, type: types.STRING, s: Buffer.from(value) };
  if (typeof value === 'number') return { name, type: types.INT, i: value };
  return 'float' in value
    ? { name, type: types.FLOAT, f: value.float }
    : { name, type: types.TENSOR, t: value };
}

/** Each method adds to the graph, and returns the name of what it added. */
export class GraphBuilder {
  /** @type {object[]} */
  nodes = [];
  /** @type {object[]} */
  constants = [];

  /**
   * @param {string} opType
   * @param {string[]} input
   * @param {object} attributes
   */
  op(opType, input, attributes = {}) {
    // Of TopK's values and indices, the last is wanted.
    const output = Array.from(
      { length: opType === 'TopK' ? 2 : 1 },
      (_, i) => `node${this.nodes.length}_${i}`,
    );
    const domain = opType === 'CDist' ? 'com.microsoft' : '';
    this.nodes.push({
      opType,
      input,
      output,
      domain,
      attribute: Object.entries(attributes).map(attributeProto),
    });
    return output[output.length - 1];
  }

  /**
   * @param {Data} data
   * @param {number[]} dims
   */
  constant(data, dims) {
    const name = `constant${this.constants.length}`;
    this.constants.push(tensorProto(data, dims, name));
    return name;
  }

  /** @param {number[]} values */
  integers(...values) {
    return this.constant(BigInt64Array.from(values, BigInt), [values.length]);
  }

  /** @param {number} value */
  scalar(value) {
    return this.constant(Float32Array.of(value), []);
  }

  /**
   * @param {number[]} dims
   * @param {number} value
   */
  filled(dims, value) {
    return this.op('ConstantOfShape', [this.integers(...dims)], {
      value: tensorProto(Float32Array.of(value), [1]),
    });
  }

  /**
   * @param {string} kind as in ReduceSum
   * @param {string} x
   * @param {number} axis
   */
  reduce(kind, x, axis, keepDims = true) {
    return this.op(`Reduce${kind}`, [x, this.integers(axis)], { keepdims: +keepDims });
  }
}

/**
 * @param {Inputs} inputs
 * @param {(graph: GraphBuilder) => string} build returns the output
 * @param {number} outputType
 */
export async function loadModel(inputs, build, outputType = FLOAT) {
  const builder = new GraphBuilder();
  const output = build(builder);
  const bytes = ModelProto.encode({
    irVersion: 8,
    opsetImport: [{ version: 18 }, { domain: 'com.microsoft', version: 1 }],
    graph: {
      name: 'race',
      node: builder.nodes,
      initializer: builder.constants,
      input: Object.entries(inputs).map(([name, [data, dims]]) => ({
        name,
        type: {
          tensorType: { elemType: typeOf(data), shape: { dim: dims.map((dimValue) => ({ dimValue })) } },
        },
      })),
      output: [{ name: output, type: { tensorType: { elemType: outputType } } }],
    },
  }).finish();
  const session = await InferenceSession.create(bytes, { executionProviders: ['wasm'], logSeverityLevel: 4 });
  return {
    /** @param {Record<string, Data>} replaced other data for some of the inputs */
    async run(replaced = {}) {
      /** @type {Record<string, Tensor>} */
      const feeds = {};
      for (const name in inputs) feeds[name] = new Tensor(replaced[name] ?? inputs[name][0], inputs[name][1]);
      return (await session.run(feeds))[output].data;
    },
    free: () => session.release(),
  };
}
