<script lang="ts">
  import { api, Failure, type PoolPick, type Upstreams } from '#api';
  import Checkbox from '#components/Checkbox.svelte';
  import FormDialog from '#components/FormDialog.svelte';
  import SelectField from '#components/SelectField.svelte';
  import TextField from '#components/TextField.svelte';
  import { pickOptions, picks } from '../../../features/models/labels';

  const { all, onclose }: { all: Upstreams; onclose: () => void } = $props();

  let name = $state('');
  let pick = $state<PoolPick>('failover');
  let upstreams = $state.raw<string[]>([]);

  function choose(upstream: string, chosen: boolean) {
    upstreams = chosen ? [...upstreams, upstream] : upstreams.filter((other) => other !== upstream);
  }

  async function make() {
    if (upstreams.length === 0) throw new Failure('A pool needs an upstream. Tick at least one.');
    await api.setPool(name.trim(), { upstreams, pick, base_upstreams: [] });
  }
</script>

<FormDialog title="New pool" verb="Make pool" work={make} {onclose}>
  <TextField label="Name" placeholder="coding" required maxlength={40} bind:value={name} />
  <SelectField label="How it picks" hint="{picks[pick].meaning}." options={pickOptions} bind:value={pick} />
  <fieldset>
    <legend class="small">Upstreams, in the order that you tick them</legend>
    {#each all.items as upstream (upstream.name)}
      {const place = $derived(upstreams.indexOf(upstream.name) + 1)}
      <Checkbox
        label={place > 0 ? `${upstream.name} (${place})` : upstream.name}
        bind:checked={() => place > 0, (chosen) => choose(upstream.name, chosen)}
      />
    {/each}
  </fieldset>
</FormDialog>

<style>
  fieldset {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 6px 12px;
    margin: 0;
    padding: 0;
    border: none;
  }

  legend {
    margin-bottom: 6px;
    padding: 0;
    font-weight: 500;
  }
</style>
