<!-- @component Why something did not work. Draws nothing without a failure. -->
<script lang="ts">
  import type { Failure } from '#api';
  import Notice from './Notice.svelte';
  import RemedyButton from './RemedyButton.svelte';
  import Sentence from './Sentence.svelte';

  const { failure, title, banner }: { failure: Failure | undefined; title?: string; banner?: boolean } =
    $props();
</script>

{#snippet remedy()}<RemedyButton remedy={failure?.remedy} />{/snippet}

{#if failure}
  <Notice tone="bad" {title} {banner} actions={failure.remedy?.action ? remedy : undefined}>
    <Sentence text={failure.message} />
  </Notice>
{/if}
