<script lang="ts">
  import { act, api, type Hook } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Time from '#components/Time.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { holdingScreen } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import HookDialog from './HookDialog.svelte';

  const { name, hook }: { name: string; hook: Hook | undefined } = $props();

  let made = $state.raw<Hook>();
  const make = (rotate: boolean) => act(async () => (made = await holdingScreen(api.makeHook(name, rotate))));

  async function replace() {
    const question = {
      title: `Replace the hook of ${name}?`,
      consequence: 'Its present URL stops working, and you will have to give its callers the new one.',
      verb: 'Replace',
    };
    if (await confirm(question)) await make(true);
  }

  async function revoke() {
    const question = {
      title: `Revoke the hook of ${name}?`,
      consequence: 'Its URL stops working for good. A new hook gets another one.',
      verb: 'Revoke',
    };
    if (!(await confirm(question))) return;
    await act(async () => {
      await api.revokeHook(name);
      toasts.success(`Revoked the hook of ${name}.`);
    });
  }
</script>

<Card title="Hook">
  {#snippet actions()}
    <!-- One button for both, so that the focus has a place to go back to when the dialog closes. -->
    <Button small onclick={() => (hook ? replace() : make(false))}>{hook ? 'Replace' : 'Make a hook'}</Button>
    {#if hook}<Button small onclick={revoke}>Revoke</Button>{/if}
  {/snippet}
  <p class="muted">
    {#if hook}
      Its hook was made <Time at={hook.created_at} />. Whoever has the URL can call this capability without a
      token. The URL was shown only once, so replace it if you have lost it.
    {:else}
      A hook is a secret URL that calls this one capability and needs no token. Use it for a webhook, or for a
      script that should reach nothing else.
    {/if}
  </p>
</Card>

{#if made}<HookDialog hook={made} onclose={() => (made = undefined)} />{/if}
