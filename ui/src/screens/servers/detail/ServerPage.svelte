<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import Trash from '@lucide/svelte/icons/trash';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import Tabs from '#components/Tabs.svelte';
  import { to } from '#lib/router';
  import { targetOfServer } from '#lib/targets';
  import Logs from '../../../features/logs/Logs.svelte';
  import ServerRow from '../shared/ServerRow.svelte';
  import SignInDialog from '../shared/SignInDialog.svelte';
  import { remove, signOut } from './actions';
  import SettingsCard from './SettingsCard.svelte';
  import Tools from './Tools.svelte';

  const { name, tab }: { name: string; tab: string | undefined } = $props();

  const detail = new Live(() => api.server(name), [api.server]);
  const server = $derived(detail.value);
  let signingIn = $state(false);

  const parts = $derived([
    { label: 'Tools', href: to.server(name) },
    { label: 'Logs', href: to.server(name, 'logs') },
    { label: 'Settings', href: to.server(name, 'settings') },
  ]);
  const current = $derived(to.server(name, tab === 'logs' || tab === 'settings' ? tab : undefined));
</script>

<Page title={name} parent={{ label: 'Servers', href: to.servers }}>
  {#snippet actions()}
    {#if server}
      {#if server.signed_in}
        <Button onclick={() => signOut(server)}>Sign out</Button>
      {:else if server.remote && server.state !== 'sign_in'}
        <Button onclick={() => (signingIn = true)}>Sign in</Button>
      {/if}
      <Button icon={Trash} label="Remove {name}" onclick={() => remove(server)} />
    {/if}
  {/snippet}
  {#snippet tabs()}
    {#if server}<Tabs label="Parts" tabs={parts} {current} />{/if}
  {/snippet}

  {#if detail.failure?.code === 'not_found'}
    <Empty icon={SearchX} title="There is no such server" text="It has been removed, or renamed.">
      <Button href={to.servers}>All servers</Button>
    </Empty>
  {:else}
    <Loaded live={detail} what="the server">
      {#snippet children(server)}
        <Card flush>
          <ul aria-label="State"><ServerRow {server} onsignin={() => (signingIn = true)} /></ul>
        </Card>
        {#if tab === 'logs'}
          <Logs name={targetOfServer(name)} />
        {:else if tab === 'settings'}
          <SettingsCard {server} onsaved={(saved) => detail.set(saved)} />
        {:else}
          <Tools {server} />
        {/if}
      {/snippet}
    </Loaded>
  {/if}
</Page>

{#if signingIn && server}<SignInDialog {server} onclose={() => (signingIn = false)} />{/if}
