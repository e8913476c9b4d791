<!-- @component Who may see a server: every agent, or those that are ticked. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live } from '#api';
  import Checkbox from '#components/Checkbox.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { OWNER } from '../../../features/capabilities/names';
  import { EVERY_AGENT } from '../../../features/servers/labels';

  let { agents = $bindable() }: { agents: string[] } = $props();

  const known = new Live(api.agents);
  /** `config.yaml` may name an agent that does not exist yet. */
  const named = untrack(() => agents);
  const names = $derived(
    [...new Set([...(known.value ?? []).map(({ agent }) => agent), ...named])]
      .filter((name) => name !== OWNER && name !== EVERY_AGENT)
      .sort(),
  );
  const all = $derived(agents.includes(EVERY_AGENT));

  /** What was ticked comes back after a look at "All agents". */
  let ticked: string[] = [];
  function choose(every: boolean) {
    if (every) ticked = agents;
    agents = every ? [EVERY_AGENT] : ticked;
  }

  function tick(name: string, on: boolean) {
    agents = on ? [...agents, name] : agents.filter((other) => other !== name);
  }
</script>

<div class="choice">
  <span class="title small" aria-hidden="true">Who may use it</span>
  <Segmented
    label="Who may use it"
    options={[
      { value: true, label: 'All agents' },
      { value: false, label: 'Chosen agents' },
    ]}
    bind:value={() => all, choose}
  />
  {#if all}
    <p class="muted small">That includes the agents that you add later.</p>
  {:else}
    <div class="names row" role="group" aria-label="Agents">
      {#each names as name (name)}
        <Checkbox label={name} bind:checked={() => agents.includes(name), (on) => tick(name, on)} />
      {:else}
        <p class="muted small">There are no agents yet, so only you can use it.</p>
      {/each}
    </div>
  {/if}
</div>

<style>
  .choice {
    display: grid;
    justify-items: start;
    gap: 4px;
  }

  .title {
    font-weight: 500;
  }

  .names {
    flex-wrap: wrap;
    gap: 4px 16px;
    margin-top: 4px;
  }
</style>
