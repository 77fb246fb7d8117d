#ifndef SD_KD_FINDER_H
#define SD_KD_FINDER_H

#include "search/search.h"

// Builds a tree for one search, over the points that pass its filter.
extern const sd_finder sd_kd_tree_finder;
// Walks the trees that a set keeps, and scans the points that have come since.
extern const sd_finder sd_forest_finder;

#endif
