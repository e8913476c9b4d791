<!-- @component Does what an error or an alert advises. Draws nothing if there is nothing to press. -->
<script lang="ts">
  import { offerOf, type Remedy } from '#api';
  import Button from './Button.svelte';

  const { remedy }: { remedy: Remedy | null | undefined } = $props();
  const offer = $derived(offerOf(remedy));
</script>

{#if offer}<Button small onclick={offer.run}>{offer.label}</Button>{/if}
