<script lang="ts">
  import type { Need } from '#api';
  import Badge from '#components/Badge.svelte';

  const { access }: { access: Need['secret_access'] } = $props();
</script>

{#if access === 'sealed'}
  <Badge tone="good">Sealed</Badge>
{:else if access === 'readable'}
  <Badge tone="warn">Readable</Badge>
{/if}
