<script lang="ts">
  import { act, api, Live, type AgentGrant, type GrantView, type ToolGrant } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { revealed } from '#lib/revealed';
  import GrantName from '../../features/grants/GrantName.svelte';
  import { cronOf } from '../../features/grants/schedule';
  import { decide } from '../../features/grants/tools';

  type Item = AgentGrant | GrantView | ToolGrant;

  const { items }: { items: Item[] } = $props();

  const schedules = new Live(api.schedules);

  /** The runtime's words for a granted schedule, if it is the one in use. */
  function wordsOf(item: Item): string | undefined {
    if ('agent' in item) return undefined;
    const view = schedules.value?.find(({ capability }) => capability === item.capability);
    return view?.schedule.cron === cronOf(item.grant) ? view?.words : undefined;
  }

  const nameOf = (item: Item) => ('tool' in item ? item.tool : item.grant);

  function holderOf(item: Item): string {
    if ('tool' in item) return item.agent;
    return 'agent' in item ? `all of ${item.agent}’s capabilities` : item.capability;
  }

  function scopeOf(item: Item): string {
    if ('tool' in item) return 'This tool, until it changes';
    if ('agent' in item || item.secret_access === 'sealed') return 'Any version, sealed';
    if (!item.secret_access) return 'Any version';
    return item.later_versions ? 'Any version, readable' : 'Approved code only';
  }

  function consequenceOf(item: Item): string {
    if ('tool' in item)
      return `${item.agent} and its capabilities cannot call it until you approve it again.`;
    if ('agent' in item)
      return `Each of ${item.agent}’s capabilities that uses it will refuse calls until you approve it again.`;
    return cronOf(item.grant)
      ? `${item.capability} will not run on this schedule until you approve it again.`
      : `Calls to ${item.capability} that need it will be refused until you approve it again.`;
  }

  async function revoke(item: Item) {
    const grant = nameOf(item);
    const question = {
      title: `Revoke ${revealed(grant)}?`,
      consequence: consequenceOf(item),
      verb: 'Revoke',
    };
    if (!(await confirm(question))) return;
    if ('tool' in item) return act(() => decide(item, 'revoke'));
    const holder = 'agent' in item ? { agent: item.agent } : { capability: item.capability };
    await act(() => api.revokeGrant({ ...holder, grant }));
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
  key={(item) => `${holderOf(item)} ${nameOf(item)}`}
>
  {#snippet row(item)}
    {const words = $derived(wordsOf(item))}
    <td class="wrap">
      {#if 'tool' in item}<CapabilityLink name={item.tool} />{:else}<GrantName
          grant={item.grant}
        />{/if}{#if words}<p class="muted small">{words}</p>{/if}
    </td>
    <td>
      {#if 'tool' in item}
        {item.agent}
      {:else if 'agent' in item}
        All of {item.agent}’s capabilities
      {:else}
        <div class="row">
          <CapabilityLink name={item.capability} />
          {#if item.public}<Badge>Public</Badge>{/if}
        </div>
      {/if}
    </td>
    <td class="muted wrap">{scopeOf(item)}</td>
    <td class="end muted wide"><Time at={'tool' in item ? item.at : item.granted_at} /></td>
    <td class="end">
      <Button small label="Revoke {nameOf(item)} from {holderOf(item)}" onclick={() => revoke(item)}>
        Revoke
      </Button>
    </td>
  {/snippet}
</Table>
