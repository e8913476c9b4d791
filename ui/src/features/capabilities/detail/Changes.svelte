<!-- @component What one version changed, against the one before it or any other. -->
<script lang="ts">
  import { api, type CapabilityDetail } from '#api';
  import Card from '#components/Card.svelte';
  import Diff from '#components/Diff.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { Live } from '#lib/live.svelte';
  import { to } from '#lib/router';
  import { fromDetail } from '../../deploy/draft';

  /** `kept` is every version's number, the newest first. */
  const { name, version, kept }: { name: string; version: number; kept: number[] } = $props();

  let picked = $state<number>();
  const base = $derived(picked ?? kept.find((other) => other < version) ?? 0);
  const parts = new Live(async () => {
    const [before, after] = await Promise.all([
      base ? api.inspect(name, base) : undefined,
      api.inspect(name, version),
    ]);
    const old = before && texts(before);
    const all = Object.entries(texts(after)).map(([part, text]) => ({
      part,
      before: old?.[part] ?? '',
      after: text,
    }));
    return all.filter(({ before, after }) => before !== after);
  }, []);

  function texts(detail: CapabilityDetail): Record<string, string> {
    const { code, execute, schema, ...rest } = fromDetail(detail);
    const set = Object.entries(rest).filter(([key, value]) => value && key !== 'name' && key !== 'agent');
    return {
      Source: rest.form === 'code' ? code : execute,
      Schema: schema,
      Details: set.map(([key, value]) => `${key}: ${String(value)}`).join('\n'),
    };
  }
</script>

<Card title="Changes in version {version}" flush fill prose>
  {#snippet actions()}
    <a class="small" href={to.capability(name, 'source', version)}>Source</a>
    <select aria-label="Compared with" bind:value={() => base, (other) => (picked = other)}>
      {#each kept.filter((other) => other !== version) as other (other)}
        <option value={other}>Against version {other}</option>
      {/each}
      <option value={0}>Against nothing</option>
    </select>
  {/snippet}
  <Loaded live={parts} what="that version">
    {#snippet children(changed)}
      {#each changed as { part, before, after } (part)}
        <h3 class="muted small">{part}</h3>
        <Diff label="Changes to the {part.toLowerCase()}" {before} {after} />
      {:else}
        <Empty title="No differences" />
      {/each}
    {/snippet}
  </Loaded>
</Card>

<style>
  select {
    flex: 0 1 150px;
    height: 26px;
  }

  h3 {
    padding: 10px 14px 4px;
    font-size: var(--small);
    font-weight: 500;
  }
</style>
