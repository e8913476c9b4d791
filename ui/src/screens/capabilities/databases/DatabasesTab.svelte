<!-- @component What capabilities keep in D1 on this machine. -->
<script lang="ts">
  import Database from '@lucide/svelte/icons/database';
  import Trash from '@lucide/svelte/icons/trash';
  import { act, api, Live, type DatabaseName } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { bytes } from '#lib/format';
  import { query, to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import LocalOnly from '../../../features/capabilities/LocalOnly.svelte';
  import { nameOf, place } from './place.svelte';
  import Query from './Query.svelte';
  import Tables from './Tables.svelte';

  const databases = new Live(api.databases);
  const names = $derived(databases.value?.map(nameOf) ?? []);
  const shown = $derived(databases.value?.find((database) => nameOf(database) === place.name));

  $effect.pre(() => {
    const { name } = query();
    if (name) place.name = name;
  });
  // The choice is made once, so that a database which an agent makes never takes the place of the one on screen.
  $effect.pre(() => void (place.name ??= names[0]));

  async function remove(database: DatabaseName) {
    const name = nameOf(database);
    const question = {
      title: `Delete the database ${name}?`,
      consequence:
        'Its tables and their rows cannot be restored. A capability that binds it gets an empty one.',
      verb: 'Delete',
    };
    if (!(await confirm(question))) return;
    await act(async () => {
      await api.deleteDatabase(database);
      databases.set(databases.value?.filter((other) => nameOf(other) !== name) ?? []);
      place.name = undefined;
      toasts.success(`Deleted the database ${name}.`);
    });
  }
</script>

<LocalOnly what="databases" />
<Loaded live={databases} what="the databases">
  {#if names.length > 0}
    <div class="row">
      <select aria-label="Database" bind:value={place.name}>
        {#each new Set([...names, place.name]) as name (name)}<option value={name}>{name}</option>{/each}
      </select>
      {#if shown}
        <Segmented
          label="View"
          options={[
            { value: 'tables', label: 'Tables' },
            { value: 'query', label: 'Query' },
          ]}
          bind:value={place.view}
        />
        <span class="size muted small">{bytes(shown.bytes)}</span>
        <Button icon={Trash} label="Delete this database" onclick={() => remove(shown)} />
      {/if}
    </div>
  {/if}
  {#if shown}
    {#key place.name}
      {#if place.view === 'tables'}<Tables database={shown} />{:else}<Query database={shown} />{/if}
    {/key}
  {:else}
    <Card flush fill>
      <Empty
        icon={Database}
        title={place.name ? `There is no database ${place.name}` : 'No databases yet'}
        text="A capability with a binding such as D1:DB makes its database when it first runs SQL."
      >
        <Button href={to.examples}>See the examples</Button>
      </Empty>
    </Card>
  {/if}
</Loaded>

<style>
  select {
    flex: 0 1 220px;
  }

  .size {
    flex: none;
    margin-left: auto;
  }
</style>
