<!--
@component A secret, hidden as it is typed and kept as it was pasted. A password field would turn the line breaks
of a PEM key into spaces, unseen. It is never stored, so the browser warns before it is lost.
-->
<script lang="ts">
  import { plural } from '#lib/format';
  import { withEndingsOf } from '#lib/lines';
  import { warnOnUnload } from '#lib/unsaved.svelte';
  import Field from './Field.svelte';

  interface Props {
    label: string;
    hint?: string;
    required?: boolean;
    value: string | undefined;
  }

  let { label, hint, required, value = $bindable() }: Props = $props();

  const text = $derived(value ?? '');
  const lines = $derived(text.trimEnd().split('\n').length);
  /** What the dots hide. */
  const note = $derived(
    [
      lines > 1 && plural(lines, 'line'),
      /\n$/.test(text) ? 'ends with a line break' : /^\s|\s$/.test(text) && 'has white space around it',
    ]
      .filter(Boolean)
      .join(', '),
  );

  warnOnUnload(() => text !== '');

  /** The field itself would drop carriage returns. */
  function paste(event: ClipboardEvent & { currentTarget: HTMLTextAreaElement }) {
    const { selectionStart, selectionEnd, textLength } = event.currentTarget;
    const pasted = event.clipboardData?.getData('text/plain') ?? '';
    if (!pasted.includes('\r') || selectionEnd - selectionStart < textLength) return;
    event.preventDefault();
    value = pasted;
  }

  function press(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) event.currentTarget.form?.requestSubmit();
  }
</script>

<Field {label} {hint} {note}>
  {#snippet children(control)}
    <textarea
      {...control}
      {required}
      rows={Math.min(lines, 3)}
      wrap="off"
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      value={text.replace(/\r\n?/g, '\n')}
      oninput={({ currentTarget }) => (value = withEndingsOf(text, currentTarget.value))}
      onpaste={paste}
      onkeydown={press}></textarea>
  {/snippet}
</Field>

<style>
  textarea {
    overflow: hidden;
    -webkit-text-security: disc;
  }
</style>
