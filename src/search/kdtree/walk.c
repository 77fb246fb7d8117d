#include "search/kdtree/walk.h"

enum { NODE_WORK = 64, SHORTLIST_WORK = 256 };

INLINE void lower_limit(kd_walk *walk, double limit) {
  walk->limit = vmin(splat(walk->limit), splat(limit))[0];
}

// ---- The shortlist ----

// Insertion with no branch: each place takes the median of the new value, its own and the one
// before.
INLINE void rank(vec *least, uint32_t vectors, double reduced) {
  vec before = splat(0);
  uint32_t v = 0;
  do {
    const vec own = least[v];
    const vec shifted = (vec)wasm_i64x2_shuffle((v128_t)before, (v128_t)own, 1, 2);
    least[v] = vmin(vmax(shifted, splat(reduced)), own);
    before = own;
  } while (++v < vectors);
}

// A reduced distance that at least `count` of a full leaf's do not exceed, for a count up to 8: the
// greatest of the minima of that many parts. It spares ranking the whole of a query's first leaf.
INLINE double bound_of_leaf(const double *reduced, uint32_t count) {
  vec parts[4];
  UNROLLED_FOR (uint32_t v = 0; v < 4; v++) {
    const double *part = reduced + 8 * v;
    parts[v] = vmin(vmin(load(part), load(part + 2)), vmin(load(part + 4), load(part + 6)));
  }
  const vec low = count > 4 ? vmax(parts[0], parts[1]) : vmin(parts[0], parts[1]);
  const vec high = count > 4 ? vmax(parts[2], parts[3]) : vmin(parts[2], parts[3]);
  const vec both = count > 2 ? vmax(low, high) : vmin(low, high);
  return (count > 1 ? vmax(both, swap_halves(both)) : vmin(both, swap_halves(both)))[0];
}

// Whether a point can be the query's neighbour at all.
INLINE bool is_eligible(kd_walk *walk, kd_tag tag) {
  if (RARELY(tag.index == NAN_ROW)) {
    // Only an exact walk can skip whole nodes of these while the limit is infinite.
    walk->exact = true;
    return false;
  }
  const kd_removals removals = walk->removals;
  if (RARELY(removals.versions && removals.versions[tag.entry] <= removals.version)) {
    walk->removed++;
    return false;
  }
  return tag.index != walk->found.own_index && tag.index <= walk->last_index;
}

// A node passed by value would make the caller keep it in memory all the way down the tree.
NOINLINE void shortlist_leaf(kd_walk *walk, uint32_t first, uint32_t count) {
  const kd_node leaf = {.first = first, .count = count};
  ALIGNED double reduced[LEAF_POINTS];
  sd_reduce_leaf(&walk->gauge, walk->tree, leaf.first, walk->query.embedded, reduced);
  const bool has_own = walk->found.own_index >= 0;
  const bool has_removals = walk->removals.versions != NULL;
  const uint32_t needed = walk->ranked + has_own;
  if (walk->listed == 0 && walk->ranked && needed <= 8 && leaf.count == LEAF_POINTS &&
      !has_removals && !walk->exact)
    lower_limit(walk, limit_of_reduced(&walk->gauge, bound_of_leaf(reduced, needed)));
  const vec limit = splat(walk->limit);
  const kd_tag *tags = walk->tree->tags + leaf.first;
  const uint32_t vectors = (walk->ranked + 1) / LANES;
  uint32_t bits = within_limits(leaf, reduced, (const double *)&limit, 0);
  uint32_t listed = walk->listed;
  if (needed == 0 && !has_removals && limit[0] < INFINITY) {
    for (; bits; bits &= bits - 1) {
      walk->positions[listed] = leaf.first + (uint32_t)__builtin_ctz(bits);
      walk->reduced[listed++] = 0;
    }
  }
  for (; bits; bits &= bits - 1) {
    const uint32_t i = (uint32_t)__builtin_ctz(bits);
    if (!is_eligible(walk, tags[i])) continue;
    walk->positions[listed] = leaf.first + i;
    walk->reduced[listed++] = reduced[i];
    if (vectors) rank(walk->least, vectors, reduced[i]);
  }
  walk->work += LEAF_POINTS * 4 * walk->tree->axes + (listed - walk->listed) * SHORTLIST_WORK;
  walk->listed = listed;
  if (vectors && !walk->exact)
    lower_limit(walk, limit_of_reduced(&walk->gauge, ((double *)walk->least)[walk->ranked - 1]));
}

static void drop_beyond_limit(kd_walk *walk) {
  const double limit = walk->limit;
  uint32_t kept = 0;
  for (uint32_t i = 0, listed = walk->listed; i < listed; i++) {
    const double reduced = walk->reduced[i];
    walk->positions[kept] = walk->positions[i];
    walk->reduced[kept] = reduced;
    kept += !(reduced > limit);
  }
  walk->listed = kept;
}

void sd_offer_shortlist(kd_walk *walk) {
  if (walk->listed == 0) return;
  const void *queries[MAX_SHORTLISTED + 3];
  sd_hit hits[MAX_SHORTLISTED];
  space_pointers(queries, walk->query.paired, 0, walk->listed);
  const kd_pairs pairs = {
      .tree = walk->tree, .queries = queries, .positions = walk->positions, .count = walk->listed};
  sd_score_kd_pairs(walk->scorer, pairs, hits);
  sd_offer_scored(walk->scorer, &walk->found, hits, pairs.count);
  walk->scored += pairs.count;
  walk->listed = 0;
}

// Empties the shortlist if it is long, and notices when reduced distances no longer tell points
// apart: among many ties, or beyond their range.
NOINLINE void make_room(kd_walk *walk) {
  drop_beyond_limit(walk);
  if (walk->ranked && !walk->exact && walk->listed <= 2 * walk->ranked + LEAF_POINTS / 2) return;
  sd_offer_shortlist(walk);
  const uint32_t k = walk->scorer->search->kept;
  const bool out_of_range = walk->limit == INFINITY || walk->limit <= 2 * walk->gauge.underflow;
  walk->exact |= walk->ranked || (k ? walk->scored / 8 > k : out_of_range);
  if (walk->exact) sd_resolve_candidates(walk->scorer, &walk->found);
  lower_limit(walk, sd_limit_of_distance(&walk->gauge, walk->found.bound));
}

// ---- The exact walk, which prunes by distance and index ----

NOINLINE void visit_exactly(kd_walk *walk, kd_visit visit) {
  if (visit.least.key > walk->found.bound || !sd_precedes(visit.least, walk->found.last)) return;
  if (is_leaf(visit.node)) {
    // Points that can at best tie with the k-th neighbour need no score unless they come before it.
    const sd_hit last = walk->found.last;
    walk->last_index = visit.least.key == last.key ? last.index : INT32_MAX;
    shortlist_leaf(walk, visit.node.first, visit.node.count);
    if (walk->listed) make_room(walk);
    return;
  }
  const vec reduced =
      reduce_boxes(&walk->gauge, walk->gauge.norm, walk->tree, visit.node, walk->query.embedded);
  kd_visit children[2];
  for (uint32_t side = 0; side < 2; side++) {
    const kd_node child = child_of(visit.node, side);
    children[side] = (kd_visit){
        .node = child,
        .reduced = reduced[side],
        .least = sd_least_hit(walk->scorer, &walk->gauge, walk->tree, child.number, walk->query)};
  }
  const bool first = sd_precedes(children[1].least, children[0].least);
  walk->stack[walk->depth++] = children[!first];
  walk->stack[walk->depth++] = children[first];
  walk->work += 16 * NODE_WORK;
}

// ---- The usual walk ----

// Goes down the nearer children, and leaves the others on the stack.
INLINE void descend(kd_walk *walk, kd_norm norm, uint32_t axes, kd_node node) {
  const double limit = walk->limit;
  const kd_tree tree = {.axes = axes, .boxes = walk->tree->boxes};
  const double *query = walk->query.embedded;
  uint32_t depth = walk->depth;
  double nearer = 0;
  while (!is_leaf(node) && nearer <= limit) {
    const vec reduced = reduce_boxes(&walk->gauge, norm, &tree, node, query);
    kd_visit *other = &walk->stack[depth];
    // A branch lets the CPU run ahead down the way that the last query went.
    if (reduced[1] < reduced[0]) {
      other->node = child_of(node, false);
      other->reduced = reduced[0];
      node = child_of(node, true);
      nearer = reduced[1];
      depth += reduced[0] <= limit;
    } else {
      other->node = child_of(node, true);
      other->reduced = reduced[1];
      node = child_of(node, false);
      nearer = reduced[0];
      depth += reduced[1] <= limit;
    }
    other->least.key = -INFINITY;
  }
  walk->depth = depth;
  walk->work += 4 * NODE_WORK;
  if (nearer > limit) return;
  shortlist_leaf(walk, node.first, node.count);
  if (walk->listed > walk->most_listed) make_room(walk);
}

void sd_continue_walk(kd_walk *walk, uint64_t until) {
  while (walk->depth && walk->work < until) {
    const kd_visit *visit = &walk->stack[--walk->depth];
    if (visit->reduced > walk->limit) continue;
    if (RARELY(walk->exact)) {
      visit_exactly(walk, *visit);
    } else if (walk->gauge.norm == SQUARES && walk->tree->axes == 2) {
      descend(walk, SQUARES, 2, visit->node);
    } else if (walk->gauge.norm == SQUARES && walk->tree->axes == 3) {
      descend(walk, SQUARES, 3, visit->node);
    } else {
      descend(walk, walk->gauge.norm, walk->tree->axes, visit->node);
    }
  }
  if (walk->depth == 0 && walk->ranked) drop_beyond_limit(walk);
}

// ---- Before and after ----

void sd_init_walk(kd_walk *walk, sd_scorer *scorer) {
  const uint32_t k = scorer->search->kept;
  const uint32_t room = MAX_SHORTLISTED - LEAF_POINTS;
  walk->gauge = sd_kd_gauge_of(&scorer->search->metric);
  walk->scorer = scorer;
  walk->ranked = k <= MAX_RANKED ? k : 0;
  walk->most_listed = k ? min32(4 * walk->ranked + LEAF_POINTS, room) : room;
  walk->work = walk->removed = 0;
  walk->finished.count = walk->finished.pairs = 0;
}

void sd_finish_walk(kd_walk *walk) {
  if (walk->found.count) {
    sd_offer_shortlist(walk);
    sd_finish_candidates(walk->scorer, &walk->found);
    return;
  }
  kd_shortlists *finished = &walk->finished;
  const uint32_t count = walk->listed;
  if (finished->pairs + count > MAX_SHORTLISTED) sd_finish_shortlists(walk->scorer, finished);
  const uint32_t first = finished->pairs;
  finished->tree = walk->tree;
  finished->bounds[finished->count] = walk->found.bound;
  finished->lists[finished->count++] =
      (sd_query_hits){.query = walk->found.query, .count = count, .hits = finished->hits + first};
  finished->pairs += count;
  const u32x4 query = (u32x4)wasm_u32x4_splat((uint32_t)(uintptr_t)walk->query.paired);
  for (uint32_t i = 0; i < count; i += 4) {
    store_i32((void *)(finished->queries + first + i), (i32x4)query);
    store_i32(finished->positions + first + i, load_i32(walk->positions + i));
  }
}
