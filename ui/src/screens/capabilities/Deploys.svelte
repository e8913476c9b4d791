<!-- @component The deploys that wait for packages. It stands below a page, so that an agent's moves nothing that the owner aims at. -->
<script lang="ts">
  import { useStatus } from '#api';
  import DeployProgress from '../../features/capabilities/DeployProgress.svelte';

  /** With `of`, only that capability's. */
  const { of }: { of?: string } = $props();

  const status = useStatus();
  const deploys = $derived(status.value?.deploys.filter(({ capability }) => !of || capability === of) ?? []);
</script>

{#if deploys.length > 0}
  <div class="stack">
    {#each deploys as progress (progress.capability)}<DeployProgress {progress} />{/each}
  </div>
{/if}

<style>
  div {
    flex: none;
    gap: 8px;
    padding: 10px var(--gutter);
    border-top: 1px solid var(--line);
  }
</style>
