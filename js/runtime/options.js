// The options that control any call.
import { checkKeys, flag } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';

/**
 * The names of the options of a verb that returns tensors.
 * @param {string[]} own
 */
export function computeOptions(...own) {
  return new Set([...own, 'signal', 'onProgress', 'out', 'keep']);
}

/**
 * The same for a verb that returns a handle.
 * @param {string[]} own
 */
export function handleOptions(...own) {
  return new Set([...own, 'signal', 'onProgress']);
}

/**
 * Checks a call's options, and takes those that control it.
 * @param {import('./call.js').Call} call
 * @param {unknown} given
 * @param {ReadonlySet<string>} known
 */
export function readOptions(call, given, known) {
  const options = checkKeys(call, given, known, 'option');
  const { signal, onProgress, out } = options;
  if (signal !== undefined && (typeof signal?.aborted !== 'boolean' || !signal.addEventListener)) {
    throw call.typeError(`signal is ${shown(signal)}, but must be an AbortSignal`);
  }
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw call.typeError(`onProgress is ${shown(onProgress)}, but must be a function`);
  }
  call.signal = signal;
  call.progress.listener = onProgress;
  call.out = out;
  call.keep = flag(call, 'keep', options.keep);
  if (call.keep && out !== undefined) throw call.typeError('out and keep conflict; give one of them');
  call.checkAbort();
  return options;
}
