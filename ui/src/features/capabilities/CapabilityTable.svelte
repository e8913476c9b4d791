<script lang="ts">
  import type { CapabilityItem } from '#api';
  import Badge from '#components/Badge.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import TypeMark from '#components/TypeMark.svelte';
  import { count } from '#lib/format';
  import SlotButton from './SlotButton.svelte';
  import Standing from './Standing.svelte';

  const { items }: { items: CapabilityItem[] } = $props();
</script>

<Table
  label="Capabilities"
  columns={[
    { label: 'Capability' },
    { label: 'Type', width: 104 },
    { label: 'State', width: 90 },
    { label: 'Calls', width: 76, end: true },
    { label: 'Last used', width: 110, end: true, wide: true },
    { label: 'Actions', width: 88, unlabelled: true },
  ]}
  {items}
  key={({ capability }) => capability}
>
  {#snippet row(item)}
    <td>
      <div class="row">
        <CapabilityLink name={item.capability} />
        {#if item.public}<Badge>Public</Badge>{/if}
      </div>
      <p class="muted small truncate">{item.description}</p>
    </td>
    <td class="muted"><TypeMark type={item.type} /></td>
    <td><Standing {item} /></td>
    <td class="end">{count(item.access_count)}</td>
    <td class="end wide muted"><Time at={item.last_access} /></td>
    <td class="end"><SlotButton {item} small /></td>
  {/snippet}
</Table>
