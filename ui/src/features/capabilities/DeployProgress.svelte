<!-- @component A deploy that is waiting for its packages. -->
<script lang="ts">
  import Package from '@lucide/svelte/icons/package';
  import type { DeployProgress } from '#api';
  import Meter from '#components/Meter.svelte';
  import { share, stepText } from './progress';

  const { progress }: { progress: DeployProgress } = $props();
</script>

<div class="progress stack" role="status" aria-label="Deploy of {progress.capability}">
  <p class="row">
    <Package size={15} />
    <strong class="truncate">Deploying {progress.capability}</strong>
    <span class="muted">{stepText(progress)}</span>
  </p>
  <Meter label="Progress" value={Math.round(share(progress) * 100)} max={100} />
</div>

<style>
  .progress {
    flex: none;
    gap: 6px;
    padding: 8px 12px 10px;
    border-radius: var(--radius);
    background: var(--accent-tint);
  }

  p > :global(svg) {
    color: var(--accent);
  }

  span {
    flex: none;
    font-variant-numeric: tabular-nums;
  }
</style>
