<script lang="ts">
  import { api, Live } from '#api';
  import { to } from '#lib/router';
  import RunsCard from '../../features/schedules/RunsCard.svelte';

  const { name }: { name: string } = $props();
  const runs = new Live(() => api.runs(name), [api.runs]);
</script>

<RunsCard title="Runs of {name}" {name} {runs}>
  {#snippet actions()}<a class="small" href={to.capability(name, 'schedule')}>
      Change its schedule
    </a>{/snippet}
</RunsCard>

<style>
  a {
    flex: none;
  }
</style>
