<!-- @component What capabilities keep in KV on this machine. -->
<script lang="ts">
  import Database from '@lucide/svelte/icons/database';
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import { Debounced } from '#lib/debounced.svelte';
  import { bytes, plural } from '#lib/format';
  import LocalOnly from '../../../features/capabilities/LocalOnly.svelte';
  import { storeName } from '../../../features/capabilities/names';
  import Keys from './Keys.svelte';

  const stores = new Live(api.kvStores);

  let picked = $state<string>();
  let typed = $state('');
  const prefix = new Debounced(() => typed, 120);

  const nameOf = ({ agent, store }: { agent: string; store: string }) => storeName(agent, store);
  const shown = $derived(stores.value?.find((store) => nameOf(store) === picked) ?? stores.value?.[0]);
  const name = $derived(shown && nameOf(shown));
  // The choice is made once, so that a store which an agent makes never takes the place of the one on screen.
  $effect.pre(() => void (picked ??= name));
</script>

<LocalOnly what="stores" />
<Loaded live={stores} what="the stores">
  {#snippet children(all)}
    {#if shown}
      <div class="row">
        <select
          aria-label="Store"
          value={name}
          onchange={({ currentTarget }) => (picked = currentTarget.value)}
        >
          {#each all.map(nameOf) as option (option)}<option>{option}</option>{/each}
        </select>
        <SearchBox label="Keys that start with" bind:value={typed} />
        <span class="total muted small">{plural(shown.keys, 'key')} · {bytes(shown.bytes)}</span>
      </div>
      {#key `${name ?? ''}/${prefix.value}`}
        <Keys agent={shown.agent} store={shown.store} prefix={prefix.value} />
      {/key}
    {:else}
      <Card flush fill>
        <Empty
          icon={Database}
          title="Nothing is stored"
          text="What capabilities put into a KV binding shows here."
        />
      </Card>
    {/if}
  {/snippet}
</Loaded>

<style>
  select {
    flex: 0 1 220px;
  }

  .total {
    flex: none;
    margin-left: auto;
  }
</style>
