<!-- @component CodeMirror, filling the space it is given. It is most of the console's code, so it loads on first use. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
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

  /** What was asked of the editor before it had loaded. */
  let waiting: ((loaded: Editor) => void) | undefined;
  $effect(() => {
    const loaded = editor;
    if (loaded) untrack(() => waiting?.(loaded));
  });

  function once(work: (loaded: Editor) => void): void {
    if (editor) work(editor);
    else waiting = work;
  }

  /** Takes the cursor to the problem. */
  export function reveal(): void {
    const place = problem;
    if (place) once((loaded) => loaded.goTo(place));
  }

  export const goTo = (line: number) => once((loaded) => loaded.goTo({ line }));
  /** Leaves the cursor and the focus where they are. */
  export function scrollTo(line: number): void {
    if (!waiting || editor) once((loaded) => loaded.scrollTo(line));
  }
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
