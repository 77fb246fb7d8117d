#define SD_BITS 32
#include "reduce/direct.inc"
#include "reduce/even_runs.inc"
#include "reduce/feed.inc"
#include "reduce/quantile.inc"
#include "reduce/slots.inc"
#include "reduce/softmax.inc"
