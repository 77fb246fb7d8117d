#define SD_BITS 64
#include "index/softmax.inc"
#include "reduce/direct.inc"
#include "reduce/even_runs.inc"
#include "reduce/feed.inc"
#include "reduce/quantile.inc"
#include "reduce/slots.inc"
