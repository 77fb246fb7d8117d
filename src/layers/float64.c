#define SD_BITS 64
#include "layers/activation.inc"
#include "layers/add.inc"
#include "layers/magnitude.inc"
#include "layers/sparse.inc"
#include "layers/thin.inc"
