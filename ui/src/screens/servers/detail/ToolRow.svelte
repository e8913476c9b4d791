<!-- @component One tool. It unfolds to its server's words, its schema, and who may call it. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import { act, type ToolGrant, type ToolView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Name from '#components/Name.svelte';
  import Switch from '#components/Switch.svelte';
  import { revealed } from '#lib/revealed';
  import { splitName } from '#lib/targets';
  import { decide, toolGrantLabels } from '../../../features/grants/tools';
  import { accessLabels } from '../../../features/servers/labels';

  interface Props {
    view: ToolView;
    /** Those that may see its server. */
    agents: string[];
    grants: ToolGrant[];
    /** The location names it. */
    linked: boolean;
  }

  const { view, agents, grants, linked }: Props = $props();

  const { tool, description, fingerprint, access } = $derived(view);
  const { tone, label, meaning } = $derived(accessLabels[access]);
  const holders = $derived(grants.filter(({ state }) => state === 'granted').map(({ agent }) => agent));
  const isLinked = $derived(linked);

  let open = $state(false);
  let row: HTMLElement;
  $effect(() => {
    if (!isLinked) return;
    open = true;
    const frame = requestAnimationFrame(() => row.scrollIntoView({ block: 'nearest' }));
    return () => cancelAnimationFrame(frame);
  });
</script>

<li aria-label={tool} bind:this={row}>
  <details bind:open>
    <summary class="row">
      <ChevronRight size={14} class="muted" />
      <code class="name truncate"><Name name={revealed(splitName(tool)[1])} /></code>
      <span class="muted truncate grow">{open ? '' : description}</span>
      {#if access === 'needs_grant' && holders.length > 0}
        <span class="access row"><Badge tone="good">Granted to {holders.join(', ')}</Badge></span>
      {:else}
        <span class="access row"><Badge {tone}>{label}</Badge></span>
      {/if}
    </summary>
    {#if open}
      <div class="more">
        <div class="stack">
          <div>
            <h3 class="small">Its server says</h3>
            <p class="description">{description.split('\n').map(revealed).join('\n') || 'Nothing.'}</p>
          </div>
          <div>
            <h3 class="small">Access</h3>
            <p class="muted">{meaning}</p>
          </div>
          {#if access === 'needs_grant'}
            {#each agents as agent (agent)}
              {const state = $derived(grants.find((grant) => grant.agent === agent)?.state)}
              <p class="row">
                <Switch
                  label="Let {agent} call {tool}"
                  on={state === 'granted'}
                  onchange={(on) =>
                    act(() => decide({ agent, tool, fingerprint }, on ? 'approve' : 'revoke'))}
                />
                {agent}
                {#if state && state !== 'granted'}
                  <Badge tone={toolGrantLabels[state].tone}>{toolGrantLabels[state].label}</Badge>
                {/if}
              </p>
            {:else}
              <p class="muted">No agent may use this server yet.</p>
            {/each}
          {/if}
        </div>
        <div>
          <h3 class="small">Schema</h3>
          <!-- svelte-ignore a11y_no_noninteractive_tabindex (The keyboard has to be able to scroll it.) -->
          <pre role="group" aria-label="Schema of {tool}" tabindex="0">{JSON.stringify(
              view.schema,
              null,
              2,
            )}</pre>
        </div>
      </div>
    {/if}
  </details>
</li>

<style>
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  summary {
    height: 38px;
    padding: 0 14px 0 10px;
    outline-offset: -2px;
    cursor: pointer;
  }

  summary::-webkit-details-marker {
    display: none;
  }

  summary:hover {
    background: var(--sunken);
  }

  [open] > summary > :global(svg) {
    rotate: 90deg;
  }

  .name {
    font-weight: 500;
  }

  .access {
    flex: none;
    max-width: 35%;
  }

  .more {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 20px;
    padding: 2px 14px 14px 32px;
  }

  h3 {
    margin-bottom: 2px;
    font-weight: 500;
  }

  .description {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }

  pre {
    max-height: 240px;
    padding: 8px 10px;
    overflow-y: auto;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>
