#define SD_BITS 64
#include "gemm/gemm.inc"
