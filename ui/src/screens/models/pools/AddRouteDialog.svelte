<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Failure, type Upstreams } from '#api';
  import FormDialog from '#components/FormDialog.svelte';
  import SelectField from '#components/SelectField.svelte';
  import TextField from '#components/TextField.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { toasts } from '#lib/toasts.svelte';
  import { globOf } from '../../../features/models/labels';

  const { all, onclose }: { all: Upstreams; onclose: () => void } = $props();

  let typed = $state('');
  /** A pool that nothing leads to is the likeliest reason for a new route. */
  let pool = $state(
    untrack(() => (all.pools.find(({ uses }) => uses.length === 0) ?? all.pools[0])?.name ?? ''),
  );

  async function add() {
    const glob = typed.trim();
    try {
      const routes = await api.addRoute(glob, pool);
      const place = routes.findIndex((route) => globOf(route) === glob) + 1;
      toasts.success(`Added ${glob} as route ${place} of ${routes.length}.`);
    } catch (thrown) {
      if (Failure.from(thrown).code !== 'already_exists') throw thrown;
      const present = (await api.upstreams()).routes.find((route) => globOf(route) === glob)?.pool;
      const question = {
        title: `There is a route for ${glob} already`,
        consequence: `Its calls go to the pool ${present}. They would go to ${pool} instead.`,
        verb: 'Change the route',
      };
      if (!present || present === pool || !(await confirm(question))) throw thrown;
      await api.setRoute(glob, pool);
    }
  }
</script>

<FormDialog title="Add a route" verb="Add" work={add} {onclose}>
  <TextField
    label="Models"
    hint="A name, with * for any text. Where routes overlap the first one wins, and you can reorder them."
    placeholder="claude-*"
    mono
    required
    bind:value={typed}
  />
  <SelectField
    label="Pool"
    options={all.pools.map(({ name }) => ({ value: name, label: name }))}
    bind:value={pool}
  />
</FormDialog>
