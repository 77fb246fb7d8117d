// Every accumulator type: NAME_TYPE for each NAME in table.h.
#include "reduce/reducers/counts.h"
#include "reduce/reducers/exponents.h"
#include "reduce/reducers/moments.h"
#include "reduce/reducers/picks.h"
#include "reduce/reducers/sums.h"
#include "reduce/reducers/welford.h"
