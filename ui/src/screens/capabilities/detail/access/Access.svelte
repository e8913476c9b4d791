<!-- @component Who can call a capability besides its own agent: the owner's other agents, and whoever has its hook. -->
<script lang="ts">
  import { act, type CapabilityDetail } from '#api';
  import Card from '#components/Card.svelte';
  import Switch from '#components/Switch.svelte';
  import { amend } from '../../../../features/capabilities/actions';
  import { OWNER } from '../../../../features/capabilities/names';
  import HookCard from './HookCard.svelte';

  const { capability }: { capability: CapabilityDetail } = $props();
  const holders = $derived(capability.agent === OWNER ? 'you' : `${capability.agent} and you`);
  const share = (on: boolean) => act(() => amend(capability, { public: on }));
</script>

<Card title="Your other agents">
  {#snippet actions()}
    <Switch label="Share with your other agents" on={capability.public} onchange={share} />
  {/snippet}
  <p class="muted">
    {#if capability.public}
      It is public: each of your agents can find it and call it. Only {holders} can change it.
    {:else}
      Only {holders} can call it. Sharing makes it public, so that your other agents can find it and call it too.
      That puts nothing on the internet.
    {/if}
  </p>
</Card>
<HookCard name={capability.capability} hook={capability.hook ?? undefined} />
