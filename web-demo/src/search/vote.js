// Which digit the neighbours say that a drawing is.

/**
 * The last neighbour only marks the cut-off. Those that tie with it have no vote, since the data is
 * sorted by label and the search fills ties in that order. Of equal votes, the nearest digit's wins.
 * @param {number[]} labels of the neighbours, nearest first
 * @param {ArrayLike<number>} distances
 * @returns {{ guess: number | undefined, votes: number, voters: number }}
 */
export function vote(labels, distances) {
  const cutOff = distances[labels.length - 1];
  const ballots = labels.filter((_, rank) => distances[rank] < cutOff);
  const counts = ballots.map((label) => ballots.filter((other) => other === label).length);
  const votes = Math.max(0, ...counts);
  return { guess: ballots[counts.indexOf(votes)], votes, voters: ballots.length };
}
