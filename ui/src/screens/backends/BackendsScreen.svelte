<script lang="ts">
  import { api, Live, type BackendKind } from '#api';
  import Button from '#components/Button.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import AccountCard from './AccountCard.svelte';
  import BackendCard from './BackendCard.svelte';
  import ConnectDialog from './ConnectDialog.svelte';
  import PublishedCard from './PublishedCard.svelte';
  import SwitchDialog from './SwitchDialog.svelte';
  import SwitchProgress from './SwitchProgress.svelte';

  const backends = new Live(api.backends);
  const cloudflare = new Live(api.cloudflare);
  const connected = $derived(cloudflare.value !== undefined && cloudflare.value.state !== 'not_connected');

  let connecting = $state(false);
  let chosen = $state<BackendKind>();
</script>

<Page title="Backends">
  {#snippet actions()}
    {#if cloudflare.value && !connected}
      <Button variant="primary" onclick={() => (connecting = true)}>Connect Cloudflare</Button>
    {/if}
  {/snippet}
  <Loaded live={backends} what="the backends">
    {#snippet children({ active, switch: latest, items })}
      {const offer = $derived(items.find(({ backend }) => backend === chosen))}
      {#if latest}<SwitchProgress {latest} {active} onretry={() => (chosen = latest.to)} />{/if}
      <div class="offers">
        {#each items as item (item.backend)}
          <BackendCard
            offer={item}
            serving={item.backend === active}
            trouble={item.backend !== 'local' && cloudflare.value?.state === 'offline'
              ? 'In use, offline'
              : undefined}
            locked={latest?.state === 'running'}
            onchoose={() => (chosen = item.backend)}
          />
        {/each}
      </div>
      <p class="footnote muted small">
        KV data and databases stay with their backend: on this machine, or on Cloudflare. Prices are
        estimates.
      </p>
      {#if offer}<SwitchDialog {offer} onclose={() => (chosen = undefined)} />{/if}
    {/snippet}
  </Loaded>
  <AccountCard
    {cloudflare}
    active={backends.value?.active}
    onleave={() => (chosen = 'local')}
    onconnect={() => (connecting = true)}
  />
  {#if connected}<PublishedCard />{/if}
</Page>

{#if connecting && cloudflare.value}
  <ConnectDialog view={cloudflare.value} onclose={() => (connecting = false)} />
{/if}

<style>
  .offers {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    column-gap: 12px;
  }

  .footnote {
    margin-top: -18px;
  }

  @container page (width < 800px) {
    .offers {
      grid-template-columns: repeat(2, minmax(0, 1fr));
    }
  }
</style>
