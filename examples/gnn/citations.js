// A made-up citation network, in which papers lean towards the words and the papers of their own topic.

const [PAPERS, WORDS, TOPICS] = [600, 200, 4];

export function citations() {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;

  /**
   * Edges to each paper from some of `count` items, of which item i is about topic i % TOPICS.
   * @param {number} count
   * @param {number} each how many edges a paper has
   * @param {number} bias the chance that an item is drawn from the paper's own topic
   */
  function drawEdges(count, each, bias) {
    const target = Array.from({ length: PAPERS * each }, (_, edge) => Math.floor(edge / each));
    const source = target.map((paper) => {
      const item = Math.floor(random() * count);
      return random() < bias ? item - (item % TOPICS) + (paper % TOPICS) : item;
    });
    return { source, target };
  }

  return {
    papers: PAPERS,
    words: WORDS,
    topics: TOPICS,
    labels: Array.from({ length: PAPERS }, (_, paper) => paper % TOPICS),
    cites: drawEdges(PAPERS, 4, 0.8),
    occurs: drawEdges(WORDS, 10, 0.3),
  };
}
