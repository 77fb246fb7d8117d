#define SD_BITS 32
#include "softmax/softmax.inc"
