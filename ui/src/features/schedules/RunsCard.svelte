<!-- @component The runs of one capability, the newest first. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Live, Runs } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Table from '#components/Table.svelte';
  import RunCells from './RunCells.svelte';

  interface Props {
    name: string;
    runs: Live<Runs>;
    title: string;
    actions?: Snippet;
  }

  const { name, runs, title, actions }: Props = $props();
  const isPublished = $derived(runs.value?.schedule?.state === 'published');
</script>

<Card {title} {actions} note={isPublished ? 'Runs on Cloudflare are not listed' : undefined} flush fill>
  <Loaded live={runs} what="the runs">
    {#snippet children({ items })}
      {#if items.length > 0}
        <Table
          label="Runs"
          columns={[
            { label: 'Started', width: 104 },
            { label: 'Outcome', width: 104 },
            { label: 'Cause', width: 80, wide: true },
            { label: 'Version', width: 64, wide: true },
            { label: 'Output' },
            { label: 'Took', width: 76, end: true },
            { label: 'Links', width: 92, unlabelled: true },
          ]}
          {items}
          key={({ request_id, started_at }) => `${started_at} ${request_id}`}
        >
          {#snippet row(run)}<RunCells {name} {run} />{/snippet}
        </Table>
      {:else}
        <Empty title="No runs here yet" text="Each run on this machine is listed with its output." />
      {/if}
    {/snippet}
  </Loaded>
</Card>
