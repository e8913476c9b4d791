/** A place in a list that is read by cursor. The cursors that led there are the way back. */
export class Pages<Cursor> {
  #trail = $state.raw<Cursor[]>([]);

  get index(): number {
    return this.#trail.length;
  }

  /** Absent on the first page. */
  get cursor(): Cursor | undefined {
    return this.#trail.at(-1);
  }

  forward(cursor: Cursor): void {
    // A second click, before the next page has come, offers the same cursor again.
    if (cursor !== this.cursor) this.#trail = [...this.#trail, cursor];
  }

  back(): void {
    this.#trail = this.#trail.slice(0, -1);
  }

  rewind(): void {
    this.#trail = [];
  }
}
