<script lang="ts">
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { topics } from './help';

  const { onclose }: { onclose: () => void } = $props();
</script>

<Dialog wide title="What code can use" oncancel={onclose} onsubmit={onclose}>
  {#each topics as { title, text, code } (title)}
    <div>
      <h3>{title}</h3>
      <p class="muted"><Sentence {text} /></p>
      {#if code}<pre>{code}</pre>{/if}
    </div>
  {/each}
  {#snippet actions()}<Button variant="primary" submit>Done</Button>{/snippet}
</Dialog>

<style>
  pre {
    margin-top: 6px;
    padding: 6px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }
</style>
