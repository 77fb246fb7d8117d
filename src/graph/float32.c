#define SD_BITS 32
#include "graph/message.inc"
