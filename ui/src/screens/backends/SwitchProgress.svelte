<!-- @component A switch that is under way, has failed, or has left capabilities behind. -->
<script lang="ts">
  import { act, api, type BackendKind, type Backends } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Card from '#components/Card.svelte';
  import Meter from '#components/Meter.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { count, plural } from '#lib/format';
  import { toasts } from '#lib/toasts.svelte';

  interface Props {
    latest: NonNullable<Backends['switch']>;
    active: BackendKind;
    onretry: () => void;
  }

  const { latest, active, onretry }: Props = $props();
  const { state, to, message, done, total, unstarted } = $derived(latest);

  const reveal = (card: HTMLElement) => card.scrollIntoView({ block: 'center' });

  let wasRunning = false;
  $effect(() => {
    if (wasRunning && state === 'done' && unstarted.length === 0) toasts.success(`Switched to ${to}.`);
    wasRunning = state === 'running';
  });
</script>

{#snippet dismiss()}<Button small onclick={() => act(api.dismissSwitch)}>Dismiss</Button>{/snippet}

{#if state === 'running'}<div {@attach reveal}>
    <Card title="Switching to {to}" note="Calls are served meanwhile">
      <p class="row" role="status">
        <span class="grow"><Sentence text={message} /></span>
        {#if total > 0}<span class="muted">{count(done)} of {count(total)}</span>{/if}
      </p>
      <!-- Preparing the backend counts as a step. -->
      <Meter label="Progress" value={total > 0 ? done + 1 : 0} max={total + 1} />
    </Card>
  </div>
{:else if state === 'failed' && active !== to}
  <Notice tone="bad">
    <Sentence text={message} />
    {#snippet actions()}<Button small onclick={onretry}>Try again</Button>{@render dismiss()}{/snippet}
  </Notice>
{:else if state === 'done' && unstarted.length > 0}
  <Notice
    tone="warn"
    title="Switched to {to}, but {plural(
      unstarted.length,
      'capability',
      'capabilities',
    )} did not start there."
  >
    {#each unstarted as { capability, reason } (capability)}
      <br /><CapabilityLink name={capability} />: <Sentence text={reason} />
    {/each}
    {#snippet actions()}{@render dismiss()}{/snippet}
  </Notice>
{/if}
