<!-- @component A server's state and figures, why it is so, and the way to start or stop it. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import { act, api, type ServerView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Name from '#components/Name.svelte';
  import StateRow from '#components/StateRow.svelte';
  import { bytes, count, plural } from '#lib/format';
  import { to } from '#lib/router';
  import { targetOfServer } from '#lib/targets';
  import { stop } from '../../../features/servers/actions';
  import { audience, signInVerb, stateLabels } from '../../../features/servers/labels';

  interface Props {
    server: ServerView;
    /** It is in the list. On the server's own page, its command is shown whole. */
    linked?: boolean;
    onsignin: () => void;
  }

  const { server, linked, onsignin }: Props = $props();

  const { name, target, problem, copies, in_flight: calls, tool_count: tools } = $derived(server);
  const { tone, label } = $derived(stateLabels[server.state]);
  const agents = $derived(audience(server.agents));
  const start = () => act(() => api.warm(targetOfServer(name)));
</script>

{#snippet why()}
  {#if server.state === 'sign_in'}
    <div class="row">
      <p class="grow">
        {server.signed_in ? 'Your sign-in has ended.' : 'It asks for an account.'} Its calls fail until you sign
        in.
      </p>
      <Button small variant="primary" label="{signInVerb(server)} to {name}" onclick={onsignin}>
        {signInVerb(server)}
      </Button>
    </div>
  {:else}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (The keyboard has to be able to scroll it.) -->
    <pre role="group" aria-label="Why {name} failed" tabindex="0">{problem}</pre>
  {/if}
{/snippet}

<StateRow label={name} why={(server.state === 'sign_in' || !!problem) && why}>
  {#snippet state()}<Badge {tone}>{label}</Badge>{/snippet}
  {#if linked}
    <p class="truncate">
      <a class="truncate" href={to.server(name)} aria-label={name}><Name {name} /></a>
      <span class="aside muted small" title={agents}>{agents}</span>
    </p>
    <p class="truncate muted small target" title={target}>{target}</p>
  {:else}
    <p class="whole"><code>{target}</code></p>
    <p class="truncate muted small" title={agents}>
      {agents}{server.revision && ` · MCP ${server.revision}`}
    </p>
  {/if}
  {#snippet figures()}
    <div class="figure">
      <p class={{ muted: tools == null }}>{tools == null ? 'No tools yet' : plural(tools, 'tool')}</p>
      <p class="muted">
        {calls > 0 ? `${count(calls)} in flight` : server.mode === 'per_agent' ? 'per agent' : 'shared'}
      </p>
    </div>
    <div class="figure">
      <p class={{ muted: server.memory_bytes === 0 }}>
        {server.memory_bytes > 0 ? bytes(server.memory_bytes) : '–'}
      </p>
      <p class="muted">{server.remote ? 'remote' : copies > 1 ? `in ${count(copies)} copies` : 'memory'}</p>
    </div>
  {/snippet}
  {#snippet actions()}
    <span class="switch">
      {#if server.state !== 'sign_in'}
        {const stops = $derived(copies > 0 && server.state !== 'starting')}
        <Button
          small
          label="{stops ? 'Stop' : 'Start'} {name}"
          busy={server.state === 'starting'}
          onclick={() => (stops ? stop(targetOfServer(name)) : start())}
        >
          {stops ? 'Stop' : 'Start'}
        </Button>
      {/if}
    </span>
    {#if linked}<Button
        small
        variant="quiet"
        icon={ChevronRight}
        label="Open {name}"
        href={to.server(name)}
      />{/if}
  {/snippet}
</StateRow>

<style>
  a {
    color: var(--text);
    font-weight: 500;
  }

  .aside {
    margin-left: 4px;
  }

  .target {
    font-variant-ligatures: none;
  }

  .whole {
    overflow-wrap: anywhere;
  }

  .figure {
    --figure: clamp(72px, 9cqw, 110px);
  }

  .switch {
    display: grid;
    width: 56px;
    margin-right: 4px;
  }

  pre {
    max-height: 7.5em;
    overflow-y: auto;
  }
</style>
