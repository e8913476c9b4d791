<script lang="ts">
  import type { ServerView } from '#api';
  import Button from '#components/Button.svelte';
  import { plural } from '#lib/format';
  import { to } from '#lib/router';
  import { liveClientServers } from '../../../features/clients/clients.svelte';
  import ImportDialog from '../../../features/servers/ImportDialog.svelte';
  import Step from './Step.svelte';

  const { servers }: { servers: ServerView[] } = $props();

  const sources = liveClientServers();
  const own = $derived(sources.value?.filter(({ movable }) => movable > 0) ?? []);
  const source = $derived(own.find(({ connected }) => connected) ?? own[0]);
  const troubled = $derived(servers.filter(({ state }) => state === 'failed' || state === 'sign_in').length);
  let importing = $state(false);
</script>

<Step number={2} title="Bring its MCP servers" done={servers.length > troubled}>
  {#if servers.length > 0}
    <a href={to.servers}>{plural(servers.length, 'server')}</a>
    {servers.length === 1 ? 'is' : 'are'} here{troubled > 0
      ? `, and ${plural(troubled, 'needs', 'need')} you`
      : ''}.
  {:else}
    Here one copy of each serves all your agents, and stops when it is idle.
  {/if}
  {#if source}{source.title} has {plural(source.movable, 'server')} of its own.{/if}
  {#snippet action()}
    {#if source}
      <Button
        small
        variant={source.connected && servers.length === 0 ? 'primary' : 'plain'}
        onclick={() => (importing = true)}
      >
        Import servers…
      </Button>
    {:else}
      <Button small href={to.addServer}>Add a server</Button>
    {/if}
  {/snippet}
</Step>

{#if importing}<ImportDialog first={source?.client} onclose={() => (importing = false)} />{/if}
