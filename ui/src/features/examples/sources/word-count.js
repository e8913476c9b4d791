/** @param {{ text: string, top: number }} input */
export default function execute(input) {
  const words =
    input.text.toLowerCase().match(/[\p{L}\p{N}']+/gu) ?? [];

  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const word of words)
    counts.set(word, (counts.get(word) ?? 0) + 1);

  const commonest = [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, input.top);
  console.log(`Counted ${words.length} words.`);
  return {
    words: words.length,
    commonest: commonest.map(([word, times]) => ({ word, times })),
  };
}
