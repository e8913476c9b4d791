<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import Trash from '@lucide/svelte/icons/trash';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Page from '#components/Page.svelte';
  import Split from '#components/Split.svelte';
  import Tabs from '#components/Tabs.svelte';
  import { to } from '#lib/router';
  import { remove } from '../../../features/capabilities/actions';
  import SlotButton from '../../../features/capabilities/SlotButton.svelte';
  import GrantName from '../../../features/grants/GrantName.svelte';
  import RequestToApprove from '../../../features/grants/RequestToApprove.svelte';
  import Logs from '../../../features/logs/Logs.svelte';
  import Access from './access/Access.svelte';
  import Dependencies from './Dependencies.svelte';
  import Facts from './Facts.svelte';
  import PublicationCard from './PublicationCard.svelte';
  import PublishButton from './PublishButton.svelte';
  import ScheduleTab from './ScheduleTab.svelte';
  import Source from './Source.svelte';
  import TryIt from './TryIt.svelte';
  import Versions from './Versions.svelte';

  interface Props {
    name: string;
    tab?: string;
    /** The version whose source or changes are shown, if not the usual one. */
    version?: number;
  }

  const { name, tab = 'source', version }: Props = $props();

  const detail = new Live(() => api.inspect(name), [api.inspect]);
  const published = new Live(api.publications);
  const publication = $derived(published.value?.find(({ capability }) => capability === name));

  const parts = {
    source: 'Source',
    try: 'Try it',
    logs: 'Logs',
    schedule: 'Schedule',
    access: 'Access',
    versions: 'Versions',
    dependencies: 'Dependencies',
  };
</script>

<Page title={name} parent={{ label: 'Capabilities', href: to.capabilities }}>
  {#snippet actions()}
    {#if detail.value}
      <SlotButton item={detail.value} />
      {#if published.value && (publication ?? detail.value.status === 'serving')}
        <PublishButton {name} published={publication !== undefined} />
      {/if}
      <Button href={to.edit(name)}>Edit</Button>
      <Button icon={Trash} label="Remove {name}" onclick={() => remove(name, publication !== undefined)} />
    {/if}
  {/snippet}
  {#snippet tabs()}
    {#if detail.value}
      <Tabs
        label="Parts"
        tabs={Object.entries(parts).map(([part, label]) => ({ label, href: to.capability(name, part) }))}
        current={to.capability(name, tab)}
      />
    {/if}
  {/snippet}

  {#if detail.failure?.code === 'not_found'}
    <Empty icon={SearchX} title="There is no such capability" text="It has been removed, or has expired.">
      <Button href={to.trash}>Look in the trash</Button>
    </Empty>
  {:else}
    <Loaded live={detail} what="the capability">
      {#snippet children(capability)}
        {const request = $derived(capability.grant_request)}
        {#if request && (tab === 'schedule' || tab === 'access')}
          <RequestToApprove {request} />
        {:else if request}
          <Notice
            tone="warn"
            title="Version {request.version} {request.refused ? 'was refused.' : 'waits for your approval.'}"
          >
            It asks for {#each request.needs as { grant }, index (index)}{index > 0 ? ', ' : ''}<GrantName
                {grant}
              />{/each}.
            {#snippet actions()}<Button small href={to.grants}>Review</Button>{/snippet}
          </Notice>
        {/if}
        {#if tab === 'try'}
          <TryIt {capability} />
        {:else if tab === 'logs'}
          <Logs {name} />
        {:else if tab === 'schedule'}
          <ScheduleTab {capability} />
        {:else if tab === 'access'}
          <Access {capability} />
        {:else if tab === 'versions'}
          <Versions {name} chosen={version} />
        {:else if tab === 'dependencies'}
          <Dependencies {capability} />
        {:else}
          <Split>
            <Source current={capability} {version} />
            {#snippet side()}{#if publication}<PublicationCard {publication} />{/if}<Facts
                {capability}
              />{/snippet}
          </Split>
        {/if}
      {/snippet}
    </Loaded>
  {/if}
</Page>
