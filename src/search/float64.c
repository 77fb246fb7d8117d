#define SD_BITS 64
#include "search/centre.inc"
#include "search/threshold.inc"
