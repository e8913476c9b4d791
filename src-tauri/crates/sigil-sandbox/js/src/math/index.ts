// `Math`, with the functions whose last digit would differ from workerd's replaced.

declare const native: Partial<Math>;

const { Math } = load('core').builtIns;
const { abs, sqrt } = Math;

const mended = {
  /** As V8 has it: scaled by the largest, and summed with Kahan's compensation. */
  hypot(...values: unknown[]): number {
    const sizes = values.map((value) => abs(value as number));
    const largest = sizes.reduce((most, size) => (size > most ? size : most), 0);
    if (largest === Infinity) return largest;

    let [sum, excess] = [0, 0];
    for (const size of sizes) {
      const scaled = size / (largest || 1);
      const term = scaled * scaled - excess;
      const next = sum + term;
      excess = next - sum - term;
      sum = next;
    }
    return sqrt(sum) * largest;
  },
};

Object.defineProperty(mended.hypot, 'length', { value: 2 });

Object.assign(Math, native, mended);

const group = { Math };

export type Group = typeof group;
provide(group);
