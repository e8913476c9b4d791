<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Server from '@lucide/svelte/icons/server';
  import { api, Live, type Servers } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Figures, { type Figure } from '#components/Figures.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import { bytes, count, plural } from '#lib/format';
  import { query, replaceUrl, to } from '#lib/router';
  import ImportDialog from '../../features/servers/ImportDialog.svelte';
  import AddDialog from './adding/AddDialog.svelte';
  import ServerRow from './shared/ServerRow.svelte';
  import SignInDialog from './shared/SignInDialog.svelte';

  const servers = new Live(api.servers);
  const { add, import: importing, client } = $derived(query());
  let signingIn = $state<string>();
  const awaited = $derived(servers.value?.items.find(({ name }) => name === signingIn));
  const close = () => replaceUrl(to.servers);

  function figuresOf({ items, slots }: Servers): Figure[] {
    const { used_slots: used, total_slots: total, memory_budget_bytes: budget } = slots;
    const tools = items.reduce((sum, { tool_count }) => sum + (tool_count ?? 0), 0);
    return [
      { label: 'Servers', value: count(items.length), note: `with ${plural(tools, 'tool')}` },
      { label: 'Slots in use', value: count(used), note: total === null ? undefined : `of ${count(total)}` },
      {
        label: 'Memory',
        value: bytes(slots.memory_bytes),
        note: budget === null ? undefined : `of ${bytes(budget)}`,
      },
    ];
  }
</script>

<Page title="Servers">
  {#snippet actions()}
    <Button onclick={() => replaceUrl(to.importServers())}>Import…</Button>
    <Button variant="primary" icon={Plus} onclick={() => replaceUrl(to.addServer)}>Add server</Button>
  {/snippet}

  <Loaded live={servers} what="the servers">
    {#snippet children(all)}
      {#if all.items.length > 0}
        <Figures figures={figuresOf(all)} />
        <Card flush>
          <ul aria-label="Servers">
            {#each all.items as server (server.name)}<ServerRow
                {server}
                linked
                onsignin={() => (signingIn = server.name)}
              />{/each}
          </ul>
        </Card>
      {:else}
        <Empty
          icon={Server}
          title="No MCP servers yet"
          text="Each client starts its own copy of every MCP server. Here one copy serves all your agents. It starts at its first call, and stops when it is idle."
        >
          <Button variant="primary" onclick={() => replaceUrl(to.importServers())}>
            Import from a client
          </Button>
          <Button onclick={() => replaceUrl(to.addServer)}>Add a command or URL</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

{#if add}
  <AddDialog onclose={close} />
{:else if importing}
  <ImportDialog first={client} onclose={close} />
{:else if awaited}
  <SignInDialog server={awaited} onclose={() => (signingIn = undefined)} />
{/if}
