<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Name from '#components/Name.svelte';
  import Pager from '#components/Pager.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { count } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { restore } from '../../features/capabilities/actions';

  const PAGE = 100;

  const pages = new Pagination<number>();
  const trash = new Live(api.trash);
</script>

<Card flush fill>
  <Loaded live={trash} what="the trash">
    {#snippet children(all)}
      {const from = $derived(Math.min(pages.cursor ?? 0, Math.floor((all.length - 1) / PAGE) * PAGE))}
      {const items = $derived(all.slice(from, from + PAGE))}
      {#if all.length > 0}
        <Table
          label="Trash"
          columns={[
            { label: 'Capability' },
            { label: 'Version', width: 70, end: true },
            { label: 'Removed', width: 110, end: true },
            { label: 'Deleted for good', width: 130, end: true },
            { label: 'Actions', width: 104, unlabelled: true },
          ]}
          {items}
          key={({ capability }) => capability}
        >
          {#snippet row({ capability, version, removed_at, purge_at })}
            <td title={capability}><Name name={capability} /></td>
            <td class="end">{version}</td>
            <td class="end muted"><Time at={removed_at} /></td>
            <td class="end muted"><Time at={purge_at} /></td>
            <td class="end">
              <Button small label="Restore {capability}" onclick={() => restore(capability)}>Restore</Button>
            </td>
          {/snippet}
        </Table>
        <Pager
          {pages}
          summary="{count(from + 1)} to {count(from + items.length)} of {count(all.length)}"
          onnext={from + PAGE < all.length ? () => pages.forward(from + PAGE) : undefined}
        />
      {:else}
        <Empty
          icon={Trash}
          title="The trash is empty"
          text="A removed capability waits here for a while, and can be restored."
        />
      {/if}
    {/snippet}
  </Loaded>
</Card>
