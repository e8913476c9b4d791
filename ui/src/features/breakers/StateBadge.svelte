<script lang="ts">
  import type { BreakerState, BreakerView } from '#api';
  import Badge from '#components/Badge.svelte';
  import type { Tone } from '#components/types';

  const { breaker }: { breaker: BreakerView } = $props();

  const looks: Record<BreakerState, [Tone, string]> = {
    closed: ['good', 'Closed'],
    open: ['bad', 'Open'],
    half_open: ['warn', 'Half open'],
  };
  const [tone, label] = $derived(looks[breaker.state]);
</script>

<Badge {tone}>{breaker.held ? 'Held open' : label}</Badge>
