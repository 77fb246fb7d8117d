#define SD_BITS 32
#include "distance/scan.inc"
#include "search/centre.inc"
