// The errors for bad input that a kernel found.
import { BIG_INTEGER_RULE, elementName } from '../checks/errors.js';
import {
  SD_FAULT,
  SD_FAULT_OF_FAMILY,
  SD_FAULT_POSITION,
  SD_FAULT_VALUE,
  sd_job_fault_source,
  sd_job_get,
} from '../wasm/core.js';

/** @import { Operand } from '../tensor/operand.js' */

/**
 * @typedef {object} Fault
 * @property {number} kind
 * @property {Operand} operand the input in which it lies, if the kernel named a source
 * @property {number} position
 * @property {number} value
 * @property {() => string} is as in "x[3][1] is -1"
 */

/** @typedef {(fault: Fault) => Error} Explain */

/**
 * @param {import('./call.js').Call} call
 * @param {number} job
 */
export function faultOf(call, job) {
  const fault = sd_job_get(job, SD_FAULT);
  const value = sd_job_get(job, SD_FAULT_VALUE);
  const source = sd_job_fault_source(job) >>> 0;
  const operand = /** @type {Operand} */ (call.inputs.sources[call.inputs.sources.indexOf(source) + 1]);
  const position = sd_job_get(job, SD_FAULT_POSITION) - (source ? operand.skipped : 0);
  const is = () => `${elementName(operand.name, operand.shape, position)} is ${value}`;
  // In the order of sd_fault.
  const errors = [
    () => call.rangeError(`${is()} or near it, but ${BIG_INTEGER_RULE}`),
    () =>
      call.rangeError(
        `${is()}, but ${Number.isInteger(value) ? operand.limit : 'it must be a whole number'}`,
      ),
    () => call.rangeError(`${is()}, less than the one before it, but ${operand.name} must never decrease`),
    () => call.rangeError(`${is()}, which float32, the dtype of the other operand, cannot hold`),
  ];
  if (fault < SD_FAULT_OF_FAMILY) return errors[fault - 1]();
  return /** @type {Explain} */ (call.explainFault)({ kind: fault, operand, position, value, is });
}
