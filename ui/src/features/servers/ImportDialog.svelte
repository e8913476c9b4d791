<!-- @component The clients whose servers can be moved here, or back. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { desktop, type ClientView } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { liveClients, liveClientServers } from '../clients/clients.svelte';
  import ConnectDialog from '../clients/ConnectDialog.svelte';
  import MoveDialog from './MoveDialog.svelte';

  /** With `first`, it begins at that client's servers. */
  const { first, onclose }: { first?: string; onclose: () => void } = $props();

  const sources = liveClientServers();
  const clients = liveClients();
  let chosen = $state.raw(untrack(() => ({ client: first, undo: false })));
  const source = $derived(
    sources.value?.find(({ client, connected }) => client === chosen.client && (connected || chosen.undo)),
  );
  let joining = $state.raw<ClientView>();
</script>

{#if source}
  <MoveDialog
    {source}
    undo={chosen.undo}
    onback={() => (chosen = { client: undefined, undo: false })}
    {onclose}
  />
{:else if joining}
  <ConnectDialog target={joining} onclose={() => (joining = undefined)} />
{:else}
  <Dialog title="Import servers" wide oncancel={onclose} onsubmit={onclose}>
    <p class="muted">
      Importing moves servers out of a client’s settings, and the client then reaches them through Sigil
      Console. You see the change first, and can undo it.
      {#if !desktop}A browser cannot import a server that runs a program, so for those you get a command to
        run in a terminal.{/if}
    </p>
    <Loaded live={sources} what="the clients">
      {#snippet children(all)}
        {#if all.length > 0}
          <ul aria-label="Clients">
            {#each all as { client, title, connected, entries, imported } (client)}
              <li class="row" aria-label={title}>
                <div class="grow">
                  <strong>{title}</strong>
                  {#if entries.length > 0}<p class="muted small">Its own: {entries.join(', ')}</p>{/if}
                  {#if imported.length > 0}<p class="muted small">Moved here: {imported.join(', ')}</p>{/if}
                  {#if !connected && entries.length > 0}
                    <p class="small">Connect it first, or it would lose these servers.</p>
                  {/if}
                </div>
                {#if imported.length > 0}
                  <Button
                    small
                    label="Undo the import from {title}"
                    onclick={() => (chosen = { client, undo: true })}
                  >
                    Undo…
                  </Button>
                {/if}
                {#if entries.length > 0 && connected}
                  <Button
                    small
                    label="Import from {title}"
                    onclick={() => (chosen = { client, undo: false })}
                  >
                    Import…
                  </Button>
                {:else if entries.length > 0}
                  {const view = $derived(clients.value?.find((it) => it.client === client))}
                  <Button small label="Connect {title}" disabled={!view} onclick={() => (joining = view)}>
                    Connect…
                  </Button>
                {/if}
              </li>
            {/each}
          </ul>
        {:else}
          <Empty
            title="No client has servers of its own"
            text="For a server in a project’s settings or in another client, paste its entry into Add server."
          />
        {/if}
      {/snippet}
    </Loaded>
    {#snippet actions()}<Button submit>Close</Button>{/snippet}
  </Dialog>
{/if}

<style>
  ul {
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  li {
    padding: 9px 12px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }
</style>
