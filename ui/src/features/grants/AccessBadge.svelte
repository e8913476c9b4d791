<!-- @component How far a grant of a secret or a folder goes. -->
<script lang="ts">
  import type { Need } from '#api';
  import Badge from '#components/Badge.svelte';
  import FolderBadge from './FolderBadge.svelte';

  const { need }: { need: Need } = $props();
</script>

{#if need.secret_access === 'sealed'}
  <Badge tone="good">Sealed</Badge>
{:else if need.secret_access === 'readable'}
  <Badge tone="warn">Readable</Badge>
{:else if /^(READ|WRITE):/.test(need.grant)}
  <FolderBadge write={need.grant.startsWith('WRITE:')} />
{/if}
