/** A hand needs about this long to notice that something else is under the pointer. */
export const REACTION_MS = 400;

/** Whether a click goes to what the owner aimed at. It is told the time, and what the pointer is on. */
export class Aim<Control> {
  #under: Control | undefined;
  #clicked: Control | undefined;
  #replacedAt = -Infinity;
  #scrolledAt = -Infinity;

  /** The pointer is on this now. Unless a move follows, the page has put it there. */
  arrive(control: Control | undefined, now: number): void {
    const isReplacement = this.#under !== undefined && control !== this.#under;
    if (isReplacement && now - this.#scrolledAt > REACTION_MS) this.#replacedAt = now;
    this.#under = control;
  }

  move(): void {
    this.#replacedAt = -Infinity;
  }

  scroll(now: number): void {
    this.#scrolledAt = now;
  }

  /** `count` is 1 for a single click, 2 for the second of a double one, and 0 for the keyboard. */
  click(control: Control | undefined, count: number, repeats: boolean, now: number): boolean {
    if (count > 1) return repeats && control === this.#clicked;
    this.#clicked = control;
    return count === 0 || now - this.#replacedAt > REACTION_MS;
  }
}
