/**
 * Where one built-in iterator draws on another, the engine calls it without checking the stack, so a
 * long chain such as `items = items.map(…)` in a loop would crash the process. A call through a proxy
 * is checked, and throws a `RangeError` like any other recursion.
 */
export function guardIteratorChains(): void {
  const wrapper = Iterator.from({ next: () => ({ value: 0 }) });
  for (const sample of [wrapper, wrapper.drop(0)]) {
    const prototype = Object.getPrototypeOf(sample) as Record<'next' | 'return', object>;
    prototype.next = new Proxy(prototype.next, {});
    prototype.return = new Proxy(prototype.return, {});
  }
}
