// The kernels that use relaxed SIMD. An engine without it refuses any module that has it.
#ifndef SEGDIST_RELAXED_H
#define SEGDIST_RELAXED_H

#include "segdist/core.h"

// Tests each relaxed instruction against known answers, and if all are right, has the other
// modules use these kernels from then on. Says whether they were.
bool SD_API(sd_enable_relaxed_simd)(void);

#endif
