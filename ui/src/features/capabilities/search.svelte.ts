import { Pages } from '#lib/pages.svelte';

/** Where the owner is in the list. It is kept, so that a look at one capability leads back there. */
class Search {
  readonly pages = new Pages<string>();
  #words = $state('');
  #resident = $state<boolean>();

  get words(): string {
    return this.#words;
  }

  set words(words) {
    this.#words = words;
    this.pages.rewind();
  }

  get resident(): boolean | undefined {
    return this.#resident;
  }

  set resident(resident) {
    this.#resident = resident;
    this.pages.rewind();
  }
}

export const search = new Search();
