<script lang="ts">
  import Card from '#components/Card.svelte';
  import { flatten } from './flatten';

  const { settings }: { settings: unknown } = $props();
</script>

<Card title="In force" note="Defaults included" flush fill prose>
  <dl class="small">
    {#each flatten(settings) as [key, value] (key)}
      <div>
        <dt class="muted">{key}</dt>
        <dd class="mono">{value}</dd>
      </div>
    {/each}
  </dl>
</Card>

<style>
  dl {
    padding: 8px 14px;
  }

  div {
    display: flex;
    flex-wrap: wrap;
    gap: 0 12px;
    padding: 3px 0;
    overflow-wrap: anywhere;
  }

  dd {
    margin-left: auto;
    text-align: end;
  }
</style>
