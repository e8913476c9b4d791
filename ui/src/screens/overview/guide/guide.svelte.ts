import { SvelteMap } from 'svelte/reactivity';
import type { AgentToken, Status } from '#api';

const keyOf = (home: string) => `sigil.guide:${home}`;

/** Whether the first-run guide is shown, which outlasts a reload. Its progress is the runtime's to tell. */
class Guide {
  /** Kept in memory only, and only until the guide closes, so that its curl line works as it stands. */
  issued = $state.raw<AgentToken>();
  readonly #stages = new SvelteMap<string, string>();

  isShown({ home, capabilities }: Status): boolean {
    const stage = this.#stages.get(home) ?? localStorage.getItem(keyOf(home));
    return stage ? stage === 'shown' : capabilities === 0;
  }

  show(home: string): void {
    this.#remember(home, 'shown');
  }

  close(home: string): void {
    this.#remember(home, 'closed');
    this.issued = undefined;
  }

  #remember(home: string, stage: 'shown' | 'closed'): void {
    localStorage.setItem(keyOf(home), stage);
    this.#stages.set(home, stage);
  }
}

export const guide = new Guide();
