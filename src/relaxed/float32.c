#define SD_BITS 32
#include "relaxed/kernels.inc"
