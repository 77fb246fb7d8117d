#define SD_BITS 64
#include "distance/kernels/kernels.inc"
