#define SD_BITS 32
#include "search/centre.inc"
#include "search/threshold.inc"
