<!-- @component Why something did not work. Draws nothing without a failure. -->
<script lang="ts">
  import type { Failure } from '#api';
  import Notice from './Notice.svelte';
  import Sentence from './Sentence.svelte';

  const { failure, title, banner }: { failure: Failure | undefined; title?: string; banner?: boolean } =
    $props();
</script>

{#if failure}<Notice tone="bad" {title} {banner}><Sentence text={failure.message} /></Notice>{/if}
