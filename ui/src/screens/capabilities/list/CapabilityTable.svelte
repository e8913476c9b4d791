<script lang="ts">
  import type { CapabilityItem } from '#api';
  import Badge from '#components/Badge.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Time from '#components/Time.svelte';
  import TypeMark from '#components/TypeMark.svelte';
  import type { Column, RowSelection } from '#components/types';
  import VirtualTable from '#components/VirtualTable.svelte';
  import { count } from '#lib/format';
  import { navigate, to } from '#lib/router';
  import CapabilityBadge from '../../../features/capabilities/CapabilityBadge.svelte';
  import SlotButton from '../../../features/capabilities/SlotButton.svelte';
  import { search, type SortKey } from './search.svelte';

  interface Props {
    total: number;
    at: (index: number) => CapabilityItem | undefined;
    indexOf: (name: string) => number | undefined;
    selection: RowSelection;
    sortable: boolean;
  }

  const { total, at, indexOf, selection, sortable }: Props = $props();

  const columns: (Column & { sort?: SortKey })[] = [
    { label: 'Capability', sort: 'capability' },
    { label: 'Type', width: 98, sort: 'type' },
    { label: 'State', width: 88, sort: 'deployed' },
    { label: 'Calls', width: 72, end: true, sort: 'access_count' },
    { label: 'Last active', width: 106, end: true, wide: true, sort: 'last_access' },
    { label: 'Created', width: 98, end: true, wide: true, sort: 'created_at' },
    { label: 'Actions', width: 78, unlabelled: true },
  ];
</script>

<VirtualTable
  label="Capabilities"
  {columns}
  {total}
  {at}
  {indexOf}
  key={({ capability }) => capability}
  {selection}
  sorting={sortable ? search.sorting : undefined}
  onsort={sortable ? (by) => search.sortBy(by as SortKey) : undefined}
  onopen={({ capability }) => navigate(to.capability(capability))}
  bind:first={search.first}
  bind:current={search.current}
>
  {#snippet row(item, tabindex)}
    <td>
      <div class="row">
        <CapabilityLink name={item.capability} tabindex={-1} />
        {#if item.public}<Badge>Public</Badge>{/if}
        {#if item.expires_at}<span class="wide">
            <Badge>Expires <Time at={item.expires_at} /></Badge>
          </span>{/if}
        <span class="muted truncate grow" title={item.description}>{item.description}</span>
      </div>
    </td>
    <td class="muted"><TypeMark type={item.type} /></td>
    <td><CapabilityBadge {item} /></td>
    <td class="end">{count(item.access_count)}</td>
    <td class="end wide muted"><Time at={item.last_access} /></td>
    <td class="end wide muted"><Time at={item.created_at} /></td>
    <td class="end"><SlotButton {item} {tabindex} /></td>
  {/snippet}
</VirtualTable>
