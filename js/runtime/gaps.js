// The free ranges below the top of the heap. They form a treap by address in which each node knows
// the largest gap under it, so that first fit and merging take logarithmic time.

/** @typedef {{ start: number, end: number, priority: number, largest: number, left: Tree, right: Tree }} Gap */
/** @typedef {Gap | undefined} Tree */

const LEFT_FIRST = /** @type {const} */ (['left', 'right']);
const RIGHT_FIRST = /** @type {const} */ (['right', 'left']);

/** @type {Tree} */
let root;
let random = 1;

/** @param {Gap} gap */
function measured(gap) {
  gap.largest = Math.max(gap.end - gap.start, gap.left?.largest ?? 0, gap.right?.largest ?? 0);
  return gap;
}

/** @type {(below: Tree, above: Tree) => Tree} */
function join(below, above) {
  if (!below || !above) return below ?? above;
  if (below.priority > above.priority) {
    below.right = join(below.right, above);
    return measured(below);
  }
  above.left = join(below, above.left);
  return measured(above);
}

/** @type {(tree: Tree, gap: Gap) => Gap} */
function insert(tree, gap) {
  if (!tree) return gap;
  const [side, other] = gap.start < tree.start ? LEFT_FIRST : RIGHT_FIRST;
  const child = insert(tree[side], gap);
  if (child.priority <= tree.priority) {
    tree[side] = child;
    return measured(tree);
  }
  tree[side] = child[other];
  child[other] = measured(tree);
  return measured(child);
}

/**
 * Gives a gap of the tree new ends, or removes it if they are equal.
 * @type {(tree: Tree, gap: Gap, start: number, end: number) => Tree}
 */
function resize(tree, gap, start, end) {
  if (!tree) return tree;
  if (tree === gap) {
    if (start === end) return join(gap.left, gap.right);
    gap.start = start;
    gap.end = end;
  } else if (gap.start < tree.start) {
    tree.left = resize(tree.left, gap, start, end);
  } else {
    tree.right = resize(tree.right, gap, start, end);
  }
  return measured(tree);
}

/** @param {number} address */
function gapTouching(address) {
  let gap = root;
  while (gap && (address < gap.start || address > gap.end)) gap = address < gap.start ? gap.left : gap.right;
  return gap;
}

export const largestGap = () => root?.largest ?? 0;

/**
 * Takes the start of the first gap that has room, or gives 0.
 * @param {number} size
 */
export function takeFromGaps(size) {
  for (let gap = root; gap && gap.largest >= size;) {
    const { start, end, left } = gap;
    if (left && left.largest >= size) {
      gap = left;
    } else if (end - start < size) {
      gap = gap.right;
    } else {
      root = resize(root, gap, start + size, end);
      return start;
    }
  }
  return 0;
}

/**
 * Frees a range, merging it with the gaps beside it. Gives the new top, which is lower if they reach it.
 * @param {number} start
 * @param {number} end
 * @param {number} top
 */
export function addToGaps(start, end, top) {
  const before = gapTouching(start);
  if (end === top) {
    if (before) root = resize(root, before, 0, 0);
    return before?.start ?? start;
  }
  const after = gapTouching(end);
  if (before && after) root = resize(root, after, 0, 0);
  const neighbour = before ?? after;
  if (neighbour) {
    root = resize(root, neighbour, before?.start ?? start, after?.end ?? end);
  } else {
    random = (Math.imul(random, 1664525) + 1013904223) | 0;
    root = insert(root, {
      start,
      end,
      priority: random,
      largest: end - start,
      left: undefined,
      right: undefined,
    });
  }
  return top;
}
