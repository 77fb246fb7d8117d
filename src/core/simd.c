#include "core/simd.h"

const int32_t sd_hidden_zero = 0;
