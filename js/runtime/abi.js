// The constants of include/segdist.h that have no other home.

export const JOB_BYTES = 2048;
export const SOURCE_BYTES = 32;
export const STACK_BYTES = 1 << 20;
export const MAX_INDEX = 2 ** 31 - 1;

// sd_property
export const WORKSPACE_BYTES = 0;
export const LANE_BYTES = 1;
export const TASKS = 2;
export const PHASE_STEPS = 3;
export const PROGRESS = 4;
export const FAULT = 5;
export const FAULT_POSITION = 6;
export const FAULT_VALUE = 7;
export const OUTCOME = 8;

/** @typedef {Record<string, (...args: number[]) => number>} Kernels */
