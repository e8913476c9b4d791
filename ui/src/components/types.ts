import type { LucideProps } from '@lucide/svelte';
import type { Component } from 'svelte';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export type Icon = Component<LucideProps>;

export interface Column {
  label: string;
  /** A number is pixels. Columns without one share what is left. */
  width?: number | `${number}%`;
  /** The label is for screen readers only. */
  unlabelled?: boolean;
  /** Its cells carry the class `end` too. */
  end?: boolean;
  /** Left out of a narrow table. Its cells carry the class `wide` too. */
  wide?: boolean;
  /** What a click on its heading sorts by. */
  sort?: string;
}

export interface Sorting<By extends string = string> {
  by: By;
  order: 'asc' | 'desc';
}

/** Which rows of a `VirtualTable` are selected, by their keys. */
export interface RowSelection {
  readonly size: number;
  has: (key: string) => boolean;
  toggle: (key: string) => void;
  /** By index, since these rows may not have been read yet. */
  addRange: (from: number, until: number) => void;
  /** The same, in place of the range that was last added. */
  moveRange: (from: number, until: number) => void;
  clear: () => void;
}
