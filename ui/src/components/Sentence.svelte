<!-- @component One of the runtime's sentences, with what it puts between backticks set as code. Still only text. -->
<script lang="ts">
  const { text }: { text: string } = $props();
  const parts = $derived(text.split(/`([^`]+)`/));
</script>

{#each parts as part, index (index)}{#if index % 2}<code>{part}</code>{:else}{part}{/if}{/each}
