<script lang="ts">
  import Cloud from '@lucide/svelte/icons/cloud';
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import { act, api, type BackendKind, type CloudflareView, type Live } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { plural } from '#lib/format';
  import { toasts } from '#lib/toasts.svelte';
  import AccountFacts from './AccountFacts.svelte';
  import CleanupDialog from './CleanupDialog.svelte';

  interface Props {
    cloudflare: Live<CloudflareView>;
    /** The backend that serves. */
    active: BackendKind | undefined;
    onconnect: () => void;
    /** Offers the switch to `local`. */
    onleave: () => void;
  }

  const { cloudflare, active, onconnect, onleave }: Props = $props();

  const STATES = {
    idle: { tone: 'neutral', text: 'Connected' },
    online: { tone: 'good', text: 'Online' },
    offline: { tone: 'warn', text: 'Offline' },
    refused: { tone: 'bad', text: 'Token refused' },
  } as const;

  let cleaning = $state(false);

  const refresh = () => act(api.refreshCloudflare);

  async function disconnect() {
    if (active && active !== 'local') {
      const offer = { label: 'Switch to local…', run: onleave };
      toasts.error(`Your capabilities run on ${active}, which needs the account.`, offer);
      return;
    }
    const question = {
      title: 'Disconnect from Cloudflare?',
      consequence:
        'The token is deleted from this machine. What is on the account stays there, so clean up first if you want it gone.',
      verb: 'Disconnect',
    };
    if (await confirm(question)) await act(api.disconnectCloudflare);
  }
</script>

<Card title="Cloudflare account" flush>
  {#snippet actions()}
    {#if cloudflare.value && cloudflare.value.state !== 'not_connected'}
      {const { tone, text } = $derived(STATES[cloudflare.value.state])}
      <Badge {tone}>{text}</Badge>
      <Button small variant="quiet" icon={RefreshCw} label="Read the account again" onclick={refresh} />
      <Button small onclick={() => (cleaning = true)}>Clean up…</Button>
      <Button small onclick={onconnect}>Change…</Button>
      <Button small onclick={disconnect}>Disconnect</Button>
    {/if}
  {/snippet}
  <Loaded live={cloudflare} what="the account">
    {#snippet children(view)}
      {#if view.state === 'not_connected'}
        <Empty
          icon={Cloud}
          title="No account is connected"
          text="With one, capabilities can run on Cloudflare Workers, and you can publish one for friends and webhooks."
        >
          <Button onclick={onconnect}>Connect</Button>
        </Empty>
      {:else}
        {#if view.problem}
          <Notice banner tone={view.state === 'refused' ? 'bad' : 'warn'}>
            <Sentence text={view.problem} />
            {#snippet actions()}
              {#if view.state === 'refused'}
                <Button small onclick={onconnect}>Use another token</Button>
              {:else}
                <Button small onclick={refresh}>Try again</Button>
              {/if}
            {/snippet}
          </Notice>
        {/if}
        {#if view.account?.unrecorded_scripts}
          <Notice banner tone="warn">
            The account has {plural(view.account.unrecorded_scripts, 'script')} with this installation’s tag and
            no record here, as after copying a home. Nothing is deleted unless you say so.
            {#snippet actions()}<Button small onclick={() => (cleaning = true)}>Review</Button>{/snippet}
          </Notice>
        {/if}
        <AccountFacts {view} />
      {/if}
    {/snippet}
  </Loaded>
</Card>

{#if cleaning}<CleanupDialog onclose={() => (cleaning = false)} />{/if}
