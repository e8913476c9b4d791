export interface Offer {
  label: string;
  run: () => unknown;
}

export interface Toast {
  id: number;
  tone: 'good' | 'bad';
  text: string;
  /** The button that undoes it, or that mends it. */
  offer?: Offer;
  /** The place that an error was raised at. */
  place?: string;
}

const SHOWN_MS = 4500;
const OFFER_SHOWN_MS = 15_000;
/** Of each kind, so that news or an error never pushes out an Undo. */
const MAX_SHOWN = 2;

const here = () => location.hash.replace(/\?.*/, '');
const kindOf = ({ tone, offer }: Omit<Toast, 'id'>) => (tone === 'bad' ? 'error' : (offer?.label ?? 'news'));

class Toasts {
  #items = $state.raw<Toast[]>([]);
  #count = 0;

  /** Good news, which leaves by itself and has nothing to press. */
  get passing(): Toast[] {
    return this.#items.filter((toast) => kindOf(toast) === 'news');
  }

  get staying(): Toast[] {
    return this.#items.filter((toast) => kindOf(toast) !== 'news');
  }

  success(text: string, undo?: () => unknown): void {
    this.news(text, undo && { label: 'Undo', run: undo });
  }

  /** With an `offer` it stays for longer. */
  news(text: string, offer?: Offer): void {
    const id = this.#add({ tone: 'good', text, offer });
    // A button must not leave from under the pointer or the keyboard.
    const isHeld = () => offer && document.querySelector('.toast:hover, .toast:focus-within');
    const expire = () => (isHeld() ? setTimeout(expire, SHOWN_MS) : this.dismiss(id));
    setTimeout(expire, offer ? OFFER_SHOWN_MS : SHOWN_MS);
  }

  /** Stays until the owner's next action, or another screen. Returns the way to end it sooner. */
  error(text: string, offer?: Offer): () => void {
    const id = this.#add({ tone: 'bad', text, offer, place: here() });
    return () => this.dismiss(id);
  }

  /** If what failed still fails, the next try says so again. */
  endErrors(): void {
    this.#drop(({ tone }) => tone === 'bad');
  }

  endErrorsOfOtherPlaces(): void {
    this.#drop(({ place }) => place !== undefined && place !== here());
  }

  dismiss(id: number): void {
    this.#drop((toast) => toast.id === id);
  }

  #drop(isOver: (toast: Toast) => boolean): void {
    if (this.#items.some(isOver)) this.#items = this.#items.filter((toast) => !isOver(toast));
  }

  #add(toast: Omit<Toast, 'id'>): number {
    const id = ++this.#count;
    const all = [...this.#items.filter(({ text }) => text !== toast.text), { ...toast, id }];
    const surplus = all.filter((other) => kindOf(other) === kindOf(toast)).slice(0, -MAX_SHOWN);
    this.#items = all.filter((other) => !surplus.includes(other));
    return id;
  }
}

export const toasts = new Toasts();
