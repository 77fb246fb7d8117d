// The cache sizes that planners assume. They change which kernel runs, and never a bound.
#ifndef SD_TUNING_H
#define SD_TUNING_H

// How large an array is taken to stay in a core's own cache, and in the one that cores share.
enum { NEAR_BYTES = 1 << 20, CACHED_BYTES = 8 << 20 };

// A block of this size stays in the second-level cache between its copy and its use.
enum { BLOCK_BYTES = 1 << 17 };

#endif
