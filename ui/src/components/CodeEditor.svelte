<!-- @component CodeMirror, filling the space it is given. It is most of the console's code, so it loads on first use. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { Failure } from '#api';
  import type { Editor, Language, Problem } from './editor/editor';
  import Notice from './Notice.svelte';

  interface Props {
    label: string;
    language: Language;
    value: string;
    readonly?: boolean;
    placeholder?: string;
    /** Marked at its line. */
    problem?: Problem;
  }

  let { label, language, value = $bindable(), readonly = false, placeholder = '', problem }: Props = $props();

  let parent: HTMLElement;
  let editor = $state.raw<Editor>();
  let failure = $state.raw<Failure>();

  onMount(() => {
    const loading = import('./editor/editor').then(
      ({ Editor }) => {
        editor = new Editor(parent, {
          label,
          language,
          readonly,
          placeholder,
          text: value,
          onchange: (text) => (value = text),
        });
      },
      (thrown: unknown) => void (failure = Failure.from(thrown)),
    );
    return () => void loading.then(() => editor?.destroy());
  });

  $effect(() => editor?.show(value));
  $effect(() => editor?.mark(problem));

  /** Takes the cursor to the problem. */
  export function reveal(): void {
    if (problem) editor?.goTo(problem);
  }

  export const goTo = (line: number) => editor?.goTo({ line });
  /** Leaves the cursor and the focus where they are. */
  export const scrollTo = (line: number) => editor?.scrollTo(line);
</script>

{#if failure}<Notice tone="bad" banner title="The editor did not load.">{failure.message}</Notice>{/if}
<div bind:this={parent}></div>

<style>
  div {
    position: relative;
    flex: 1;
    min-height: 72px;
  }
</style>
