#define SD_BITS 32
#include "distance/kernels/kernels.inc"
