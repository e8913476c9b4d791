<script lang="ts">
  import { api, type GrantView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { act } from '#lib/action.svelte';
  import { confirm } from '#lib/confirm.svelte';

  const { items }: { items: GrantView[] } = $props();

  async function revoke({ capability, grant }: GrantView) {
    const question = {
      title: `Revoke ${grant}?`,
      consequence: `Calls to ${capability} will be refused until you approve it again.`,
      verb: 'Revoke',
    };
    if (await confirm(question)) await act(() => api.revokeGrant(capability, grant));
  }
</script>

<Table
  label="Granted"
  columns={[
    { label: 'Grant', width: '34%' },
    { label: 'To' },
    { label: 'Since', width: 110, end: true },
    { label: 'Actions', width: 130, unlabelled: true },
  ]}
  {items}
  key={({ capability, grant }) => `${capability} ${grant}`}
>
  {#snippet row(item)}
    <td class="mono" title={item.grant}>{item.grant}</td>
    <td>
      <div class="row">
        <CapabilityLink name={item.capability} />
        {#if item.public}<Badge>Public</Badge>{/if}
      </div>
    </td>
    <td class="end muted"><Time at={item.granted_at} /></td>
    <td class="end">
      <Button small label="Revoke {item.grant} from {item.capability}" onclick={() => revoke(item)}>
        Revoke
      </Button>
    </td>
  {/snippet}
</Table>
