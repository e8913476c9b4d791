<script lang="ts">
  import ArrowRightLeft from '@lucide/svelte/icons/arrow-right-left';
  import { api, type PagingRecord } from '#api';
  import Badge from '#components/Badge.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import Pager from '#components/Pager.svelte';
  import Segmented from '#components/Segmented.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { duration } from '#lib/format';
  import { Live } from '#lib/live.svelte';
  import { Pages } from '#lib/pages.svelte';
  import PagingFigures from './PagingFigures.svelte';
  import Reason from './Reason.svelte';

  const PAGE = 50;

  let kind = $state<PagingRecord['kind']>();
  const pages = new Pages<number>();
  // One more than is shown tells whether there is a next page.
  const records = new Live(() => api.paging({ kind, before: pages.cursor, limit: PAGE + 1 }), ['paging']);

  function show(chosen: typeof kind) {
    kind = chosen;
    pages.rewind();
  }
</script>

<Page title="Evictions">
  {#snippet actions()}
    <Segmented
      label="Show"
      options={[
        { value: undefined, label: 'All' },
        { value: 'eviction', label: 'Evictions' },
        { value: 'page_in', label: 'Page-ins' },
      ]}
      bind:value={() => kind, show}
    />
  {/snippet}

  <PagingFigures />
  <Card flush fill>
    <Loaded live={records} what="the history">
      {#snippet children(all)}
        {const last = $derived(all.length > PAGE ? all[PAGE - 1] : undefined)}
        {#if all.length > 0}
          <Table
            label="Evictions and page-ins"
            columns={[
              { label: 'When', width: 98 },
              { label: 'What', width: 82 },
              { label: 'Capability', width: '26%' },
              { label: 'Why' },
              { label: 'Took', width: 78, end: true },
            ]}
            items={all.slice(0, PAGE)}
            key={({ id }) => id}
          >
            {#snippet row(record)}
              {const evicted = $derived(record.kind === 'eviction')}
              <td class="muted"><Time at={record.at} /></td>
              <td><Badge tone={evicted ? 'warn' : 'neutral'}>{evicted ? 'Evicted' : 'Paged in'}</Badge></td>
              <td><CapabilityLink name={record.capability} /></td>
              <td class="wrap muted"><Reason {record} /></td>
              <td class="end">{duration(record.duration_ms)}</td>
            {/snippet}
          </Table>
        {:else}
          <Empty
            icon={ArrowRightLeft}
            title={kind === 'page_in' ? 'Nothing has been paged in' : 'Nothing has been evicted'}
            text="Each page-in and eviction is listed here, with its cause and what it cost."
          />
        {/if}
        <Pager
          {pages}
          summary="Page {pages.index + 1}, newest first"
          onnext={last && (() => pages.forward(last.id))}
        />
      {/snippet}
    </Loaded>
  </Card>
</Page>
