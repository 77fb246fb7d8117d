#define SD_BITS 64
#include "reduce/drivers/quantile.inc"
#include "reduce/kernels/broadcast.inc"
#include "reduce/kernels/kernels.inc"
