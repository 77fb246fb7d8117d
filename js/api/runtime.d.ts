// What controls any call, handles, and the settings.
/// <reference lib="esnext.disposable" />
import type { TypedArray } from './tensor.js';

/** An AbortSignal, described here so that neither the DOM's types nor Node's are needed. */
export interface Signal {
  readonly aborted: boolean;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

export interface ControlOptions {
  /** Stops the call, which then fails with the signal's reason. */
  signal?: Signal;
  /** Told the fraction done, which ends at 1. */
  onProgress?: (fraction: number) => void;
}

export interface KeepOptions<K extends boolean = false> extends ControlOptions {
  /** Leaves the result in wasm memory, as a Resident. */
  keep?: K;
}

export interface ResultOptions<K extends boolean = false> extends KeepOptions<K> {
  /** An array to fill with a single result: of its type and length, overlapping no input. */
  out?: TypedArray;
}

/** Something in wasm memory. The garbage collector frees it, unless `dispose()` or `using` has. */
export interface Handle extends Disposable {
  /** Frees it now, or when the calls already made with it end. Any later use is a TypeError. */
  dispose(): void;
}

export interface Settings {
  /** Default: the cores available. With 1, one thread computes at a time. */
  threads?: number;
  /** The most wasm memory to use, in bytes. A call that needs more is a RangeError. */
  maxMemory?: number;
  /** A `WebAssembly.Module` compiled from `segdist/segdist.wasm`, for hosts that refuse to compile bytes. */
  wasm?: object;
}

export interface Info {
  /** How many threads compute; 1 where there can be no workers. */
  threads: number;
  relaxedSimd: boolean;
  /** Wasm memory, in bytes. */
  memory: { used: number; reserved: number };
}

/** Changes the settings that are given, for both entry points. */
export function configure(settings: Settings): void;

/** The threads, SIMD level and memory in use. */
export function info(): Info;

export {};
