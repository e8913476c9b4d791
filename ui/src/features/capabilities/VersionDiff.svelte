<!-- @component The packages, folders, schedule, source, schema and details of one version, against those of another. -->
<script lang="ts">
  import { api, Live } from '#api';
  import Diff from '#components/Diff.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import { compare } from './compare';

  /** With a `base` of 0, all of it is new. */
  const { name, version, base }: { name: string; version: number; base: number } = $props();

  const comparison = new Live(async () => {
    const [before, after] = await Promise.all([
      base ? api.inspect(name, base) : undefined,
      api.inspect(name, version),
    ]);
    return compare(before, after);
  }, []);
</script>

<Loaded live={comparison} what="that version">
  {#snippet children({ changes, remark })}
    {#if remark && changes.length > 0}<Notice banner tone="neutral">{remark}</Notice>{/if}
    {#each changes as { part, before, after } (part)}
      <h3 class="muted small">{part}</h3>
      <Diff label="Changes to the {part.toLowerCase()}" {before} {after} />
    {:else}
      <Empty title="No differences" text={remark} />
    {/each}
  {/snippet}
</Loaded>

<style>
  h3 {
    padding: 10px 14px 4px;
    font-size: var(--small);
    font-weight: 500;
  }
</style>
