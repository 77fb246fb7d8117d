#define SD_BITS 32
#include "rank/filter.inc"
