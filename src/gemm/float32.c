#define SD_BITS 32
#include "gemm/gemm.inc"
