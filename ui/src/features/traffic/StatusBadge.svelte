<script lang="ts">
  import type { TrafficCall } from '#api';
  import Badge from '#components/Badge.svelte';
  import { outcomes } from './labels';

  const { call }: { call: TrafficCall } = $props();
</script>

<Badge tone={outcomes[call.outcome].tone}>{call.status}</Badge>
