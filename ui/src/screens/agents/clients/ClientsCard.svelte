<script lang="ts">
  import type { ComponentProps } from 'svelte';
  import type { ClientView, Live } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import Switch from '#components/Switch.svelte';
  import { plural } from '#lib/format';
  import { to } from '#lib/router';
  import { clientLabels, liveClientServers } from '../../../features/clients/clients.svelte';
  import ConnectDialog from '../../../features/clients/ConnectDialog.svelte';
  import DisconnectDialog from './DisconnectDialog.svelte';

  const { clients }: { clients: Live<ClientView[]> } = $props();

  const servers = liveClientServers();
  let joining = $state.raw<Omit<ComponentProps<typeof ConnectDialog>, 'onclose'>>();
  let leaving = $state.raw<ClientView>();

  /** Those with a switch are taller, so they share their rows. */
  const withModelsFirst = (all: ClientView[]) =>
    all.toSorted((one, other) => Number(!!other.can_use_models) - Number(!!one.can_use_models));

  function choose(view: ClientView) {
    if (view.state === 'unreadable') clients.refresh();
    else if (view.state === 'connected') leaving = view;
    else joining = { target: view };
  }
</script>

<Card title="Clients" note="A connected one can find, write and call capabilities" flush>
  {#snippet actions()}
    <Button small onclick={() => (joining = { target: { client: 'other', title: 'another client' } })}>
      Another client
    </Button>
  {/snippet}
  <Loaded live={clients} what="the clients">
    {#snippet children(all)}
      {#each all.filter(({ problem }) => problem) as view (view.client)}
        <Notice banner tone={view.state === 'stale' ? 'bad' : 'warn'} title="{view.title}.">
          <Sentence text={view.problem ?? ''} />
          {#snippet actions()}
            {#if view.state === 'stale'}
              <Button small label="Disconnect {view.title}" onclick={() => (leaving = view)}>
                Disconnect
              </Button>
            {/if}
          {/snippet}
        </Notice>
      {/each}
      <ul>
        {#each withModelsFirst(all) as view (view.client)}
          {const { label, tone, verb } = $derived(clientLabels[view.state])}
          {const own = $derived(servers.value?.find(({ client }) => client === view.client))}
          <li>
            <div class="row">
              <strong class="grow" title={view.file}>{view.title}</strong>
              <Button
                small
                variant={view.state === 'not_found' || view.state === 'connected' ? 'quiet' : 'plain'}
                label="{verb} {view.title}"
                onclick={() => choose(view)}
              >
                {verb}
              </Button>
            </div>
            <p class="row">
              <Badge {tone}>{label}</Badge>
              {#if view.agent}<span class="muted small truncate">as {view.agent}</span>{/if}
            </p>
            {#if view.can_use_models && view.state !== 'unreadable'}
              <p class="row models small">
                <Switch
                  label="Send the model calls of {view.title} through your pools"
                  on={!!view.models}
                  onchange={(models) => (joining = { target: view, models })}
                />
                <span class="muted truncate" title={view.models?.model}>
                  {view.models ? `Your pools: ${view.models.model}` : 'Use your pools'}
                </span>
              </p>
            {/if}
            {#if own?.connected && own.movable > 0}
              <p class="models small">
                <a href={to.importServers(view.client)}>
                  Import {plural(own.movable, 'server')} from {view.title}
                </a>
              </p>
            {/if}
          </li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
</Card>

{#if joining}<ConnectDialog {...joining} onclose={() => (joining = undefined)} />{/if}
{#if leaving}<DisconnectDialog target={leaving} onclose={() => (leaving = undefined)} />{/if}

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 1px;
    overflow: hidden;
  }

  li {
    padding: 10px 14px 12px;
    box-shadow:
      1px 0 var(--line),
      0 1px var(--line);
  }

  p {
    gap: 6px;
    margin-top: 3px;
  }

  .models {
    gap: 8px;
    margin-top: 8px;
  }

  @container page (width < 1000px) {
    ul {
      grid-template-columns: repeat(2, minmax(0, 1fr));
    }
  }
</style>
