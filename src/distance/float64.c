#define SD_BITS 64
#include "distance/scan.inc"
#include "search/centre.inc"
