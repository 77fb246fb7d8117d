#define SD_BITS 64
#include "relaxed/kernels.inc"
