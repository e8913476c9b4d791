<script lang="ts">
  import { act, api, Live, type AgentGrant, type GrantView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { revealed } from '#lib/revealed';
  import GrantName from '../../features/grants/GrantName.svelte';
  import { cronOf } from '../../features/grants/schedule';

  type Item = AgentGrant | GrantView;

  const { items }: { items: Item[] } = $props();

  const schedules = new Live(api.schedules);

  /** The runtime's words for a granted schedule, if it is the one in use. */
  function wordsOf(item: Item): string | undefined {
    if ('agent' in item) return undefined;
    const view = schedules.value?.find(({ capability }) => capability === item.capability);
    return view?.schedule.cron === cronOf(item.grant) ? view?.words : undefined;
  }

  const holderOf = (item: Item) =>
    'agent' in item ? `all of ${item.agent}’s capabilities` : item.capability;

  function scopeOf(item: Item): string {
    if ('agent' in item || item.secret_access === 'sealed') return 'Any version, sealed';
    if (!item.secret_access) return 'Any version';
    return item.later_versions ? 'Any version, readable' : 'Approved code only';
  }

  function consequenceOf(item: Item): string {
    if ('agent' in item)
      return `Each of ${item.agent}’s capabilities that uses it will refuse calls until you approve it again.`;
    return cronOf(item.grant)
      ? `${item.capability} will not run on this schedule until you approve it again.`
      : `Calls to ${item.capability} that need it will be refused until you approve it again.`;
  }

  async function revoke(item: Item) {
    const { grant } = item;
    const question = {
      title: `Revoke ${revealed(grant)}?`,
      consequence: consequenceOf(item),
      verb: 'Revoke',
    };
    const holder = 'agent' in item ? { agent: item.agent } : { capability: item.capability };
    if (await confirm(question)) await act(() => api.revokeGrant({ ...holder, grant }));
  }
</script>

<Table
  label="Granted"
  columns={[
    { label: 'Grant', width: '34%' },
    { label: 'To' },
    { label: 'Covers' },
    { label: 'Since', width: 110, end: true, wide: true },
    { label: 'Actions', width: 90, unlabelled: true },
  ]}
  {items}
  key={(item) => `${holderOf(item)} ${item.grant}`}
>
  {#snippet row(item)}
    {const words = $derived(wordsOf(item))}
    <td class="wrap">
      <GrantName grant={item.grant} />{#if words}<p class="muted small">{words}</p>{/if}
    </td>
    <td>
      {#if 'agent' in item}
        All of {item.agent}’s capabilities
      {:else}
        <div class="row">
          <CapabilityLink name={item.capability} />
          {#if item.public}<Badge>Public</Badge>{/if}
        </div>
      {/if}
    </td>
    <td class="muted wrap">{scopeOf(item)}</td>
    <td class="end muted wide"><Time at={item.granted_at} /></td>
    <td class="end">
      <Button small label="Revoke {item.grant} from {holderOf(item)}" onclick={() => revoke(item)}>
        Revoke
      </Button>
    </td>
  {/snippet}
</Table>
