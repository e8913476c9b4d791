<!-- @component What an audit entry is. The owner's own act is neither a trip nor a recovery. -->
<script lang="ts">
  import type { AuditEntry } from '#api';
  import Badge from '#components/Badge.svelte';
  import RuleBadge from './RuleBadge.svelte';

  const { entry }: { entry: AuditEntry } = $props();
</script>

{#if entry.by_owner}<Badge>By you</Badge>{:else}<RuleBadge state={entry.state} />{/if}
