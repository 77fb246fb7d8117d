#define SD_BITS 64
#include "rank/filter.inc"
