<!-- @component An agent's wish to call one tool of an MCP server. -->
<script lang="ts">
  import { Action, type Decision, type ToolGrant } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Time from '#components/Time.svelte';
  import { revealed } from '#lib/revealed';
  import { to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import { decide, toolGrantLabels } from './tools';

  const { request }: { request: ToolGrant } = $props();
  const { tone, label } = $derived(toolGrantLabels[request.state]);
  const action = new Action();

  function answer(decision: Decision) {
    const { agent, tool } = request;
    return action.run(async () => {
      await decide(request, decision);
      if (decision === 'approve') toasts.success(`Approved. ${agent} may call ${tool}.`);
    });
  }
</script>

<div class="request stack" role="group" aria-label="Request of {request.agent} for {request.tool}">
  <div>
    <p class="row">
      <CapabilityLink name={request.tool} />
      <Badge {tone}>{label}</Badge>
      <span class="when muted small">For {request.agent}, <Time at={request.at} /></span>
    </p>
    {#if request.description}<p class="claim muted">
        Its server says: <q>{revealed(request.description.replace(/\s+/g, ' '))}</q>
      </p>{/if}
  </div>
  <p class="prompt">{revealed(request.prompt)}</p>
  <FailureNotice failure={action.failure} />
  <div class="row">
    <Button variant="primary" busy={action.busy} onclick={() => answer('approve')}>Approve</Button>
    {#if request.state === 'refused'}
      <Button disabled={action.busy} title="Its next call asks again" onclick={() => answer('revoke')}>
        Forget
      </Button>
    {:else}
      <Button disabled={action.busy} onclick={() => answer('refuse')}>Refuse</Button>
    {/if}
    <Button variant="quiet" href={to.target(request.tool)}>See the tool</Button>
  </div>
</div>

<style>
  .request {
    padding: 14px;
    overflow-wrap: anywhere;
  }

  .request:not(:last-child) {
    border-bottom: 1px solid var(--line);
  }

  .when {
    flex: none;
    margin-left: auto;
  }

  /* The ellipsis shows that the tool's own row has more. */
  .claim {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 4;
    line-clamp: 4;
  }

  .prompt {
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>
