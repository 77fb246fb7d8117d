#include "core/simd.h"

const ivec sd_hidden_zero = {0};
