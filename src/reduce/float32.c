#define SD_BITS 32
#include "reduce/drivers/quantile.inc"
#include "reduce/kernels/broadcast.inc"
#include "reduce/kernels/kernels.inc"
