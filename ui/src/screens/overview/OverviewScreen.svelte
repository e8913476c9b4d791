<script lang="ts">
  import ListChecks from '@lucide/svelte/icons/list-checks';
  import Plus from '@lucide/svelte/icons/plus';
  import { api, Live, useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import { to } from '#lib/router';
  import Concerns from '../../features/alerts/Concerns.svelte';
  import { concernsOf, isCalm } from './answers/concerns';
  import Dashboard from './Dashboard.svelte';
  import FirstRun from './guide/FirstRun.svelte';
  import { guide } from './guide/guide.svelte';

  const status = useStatus();
  const servers = new Live(api.servers);
  const url = $derived(status.value?.listener.url);
</script>

<Page title="Overview">
  {#snippet actions()}
    {#if url}
      <p class="address row">
        <span class="muted small">Proxy</span>
        <code>{url}</code>
        <CopyButton text={url} what="the proxy address" />
      </p>
    {/if}
    {#if status.value && !guide.isShown(status.value)}
      {const { home } = $derived(status.value)}
      <Button icon={ListChecks} label="Show the guide" onclick={() => guide.show(home)} />
    {/if}
    <Button icon={Plus} href={to.deploy}>New capability</Button>
  {/snippet}

  <Loaded live={status} what="the status">
    {#snippet children(now)}
      {const known = $derived(servers.value?.items ?? [])}
      {const concerns = $derived(concernsOf(now, servers.value?.items))}
      {#if concerns.length > 0 || (isCalm(now) && !guide.isShown(now))}<Concerns {concerns} />{/if}
      <FirstRun status={now} servers={known}><Dashboard status={now} {servers} /></FirstRun>
    {/snippet}
  </Loaded>
</Page>

<style>
  .address {
    position: relative;
    height: var(--control);
    padding: 0 1px 0 10px;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>
