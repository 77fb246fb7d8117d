// One query's way through one or more trees. It shortlists points by reduced distance, and gives
// those that last to the pair kernel and the query's candidates. It can pause at any leaf.
#ifndef SD_KD_WALK_H
#define SD_KD_WALK_H

#include "search/kdtree/least_hit.h"
#include "search/kdtree/shortlists.h"

// Up to this k, the walk ranks reduced distances itself.
enum { MAX_RANKED = 64 };

// Which of a tree's points had been removed from its set when the search was asked for.
typedef struct {
  const _Atomic double
      *versions;  // by entry: the set's first version without it. NULL if none is removed
  double version; // that the search sees
} kd_removals;

typedef struct {
  kd_node node;
  double reduced; // of its box
  sd_hit least;   // on an exact walk, none of its points precedes this
} kd_visit;

typedef struct {
  // Of the task.
  kd_gauge gauge;
  sd_scorer *scorer;
  uint32_t ranked;        // how many reduced distances it ranks: k, or 0
  uint32_t most_listed;   // a longer shortlist is pruned or scored
  uint64_t work;          // all that it has done
  uint64_t removed;       // how many removed points it has skipped
  kd_shortlists finished; // the caller must finish these at least every MAX_SHORTLISTS queries

  // Of the query.
  sd_candidates found;
  kd_query query;
  double limit; // on the reduced distance of a neighbour
  bool exact;   // whether reduced distances have failed to tell the points apart
  bool is_nan;
  int32_t last_index; // no later point of the present leaf can be a neighbour
  uint32_t scored;
  vec least[MAX_RANKED / LANES]; // reduced distances, in order

  // Of the tree.
  const kd_tree *tree;
  kd_removals removals;
  uint32_t listed;
  uint32_t positions[MAX_SHORTLISTED];
  double reduced[MAX_SHORTLISTED];
  uint32_t depth;
  kd_visit stack[MAX_DEPTH];
} kd_walk;

void sd_init_walk(kd_walk *walk, sd_scorer *scorer);
// Scores the shortlist, and gives it to the query's candidates.
void sd_offer_shortlist(kd_walk *walk);

// Call it after sd_begin_candidates. The walk passes over the query's own point.
INLINE void begin_walk(kd_walk *walk, kd_query query) {
  walk->query = query;
  walk->limit = sd_limit_of_distance(&walk->gauge, walk->found.bound);
  walk->scored = walk->depth = walk->listed = 0;
  walk->last_index = INT32_MAX;
  // From an infinite query, every distance is infinite or NaN.
  walk->exact = walk->is_nan = false;
  for (uint32_t axis = 0; axis < walk->gauge.embedding.axes; axis++) {
    walk->exact |= isinf(query.embedded[axis]);
    walk->is_nan |= isnan(query.embedded[axis]);
  }
  for (uint32_t i = 0; i < walk->ranked; i += LANES) walk->least[i / LANES] = splat(INFINITY);
}

INLINE void enter_tree(kd_walk *walk, const kd_tree *tree, kd_node root, kd_removals removals) {
  if (walk->listed) sd_offer_shortlist(walk);
  walk->tree = tree;
  walk->removals = removals;
  walk->stack[0] = (kd_visit){.node = root, .least.key = -INFINITY};
  walk->depth = root.count && !walk->is_nan;
}

// Goes on until `walk->work` reaches `until`, or until the tree is done and `walk->depth` is 0.
void sd_continue_walk(kd_walk *walk, uint64_t until);
// Emits the query's neighbours, or leaves its shortlist in `walk->finished`. All of a task's
// queries must end in the same tree, and stay embedded where they are until they are emitted.
void sd_finish_walk(kd_walk *walk);

#endif
