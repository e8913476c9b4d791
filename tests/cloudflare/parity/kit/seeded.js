/** Returns a function that picks a whole number below its argument, the same ones in every run. */
export function seeded() {
  let seed = 1;
  return (count) => (seed = (seed * 48271) % 2147483647) % count;
}
