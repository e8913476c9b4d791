<!-- @component How far a grant of a secret, a folder, a schedule or a server goes. -->
<script lang="ts">
  import type { Need } from '#api';
  import Badge from '#components/Badge.svelte';
  import FolderBadge from './FolderBadge.svelte';
  import { cronOf } from './schedule';

  const { need }: { need: Need } = $props();
</script>

{#if need.secret_access === 'sealed'}
  <Badge tone="good">Sealed</Badge>
{:else if need.secret_access === 'readable'}
  <Badge tone="warn">Readable</Badge>
{:else if /^(READ|WRITE):/.test(need.grant)}
  <FolderBadge write={need.grant.startsWith('WRITE:')} />
{:else if cronOf(need.grant)}
  <Badge>Runs by itself</Badge>
{:else if need.grant.startsWith('MCP:')}
  <Badge>MCP server</Badge>
{/if}
