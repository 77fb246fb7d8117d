#define SD_BITS 64
#include "softmax/softmax.inc"
