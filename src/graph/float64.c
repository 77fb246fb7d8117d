#define SD_BITS 64
#include "graph/message.inc"
