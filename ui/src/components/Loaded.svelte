<!-- @component Draws live data once it is there, and its loading and failed states until then. -->
<script lang="ts" generics="Value">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import type { Snippet } from 'svelte';
  import { connection, type Live } from '#api';
  import Button from './Button.svelte';
  import Empty from './Empty.svelte';
  import RemedyButton from './RemedyButton.svelte';

  interface Props {
    live: Pick<Live<Value>, 'value' | 'failure' | 'refresh'>;
    /** As in "the agents". */
    what: string;
    children?: Snippet<[Value]>;
  }

  const { live, what, children }: Props = $props();
</script>

{#if live.value !== undefined}
  <!-- A failure without a code is a lost connection, which has one banner for the whole console. -->
  {#if live.failure?.code}
    <p class="stale small" role="alert">This may be out of date. {live.failure.message}</p>
  {/if}
  {@render children?.(live.value)}
{:else if live.failure && connection.state.is === 'lost'}
  <Empty title="Waiting for the connection" text="This shows {what} once it is back." />
{:else if live.failure}
  <div class="stack grow" role="alert">
    <Empty icon={CircleAlert} tone="bad" title="Could not read {what}" text={live.failure.message}>
      <Button onclick={() => live.refresh()}>Try again</Button>
      <RemedyButton remedy={live.failure.remedy} />
    </Empty>
  </div>
{:else}
  <div class="loading stack" role="status" aria-label="Loading {what}"><i></i><i></i><i></i></div>
{/if}

<style>
  .stale {
    padding: 6px 14px;
    background: var(--warn-tint);
    color: var(--warn);
  }

  /* Most reads end within the delay, and so never flash a skeleton. */
  .loading {
    padding: 16px 14px;
    animation: appear 0.3s 0.2s both;
  }

  i {
    width: 70%;
    height: 12px;
    border-radius: 4px;
    background: var(--pressed);
  }

  i:nth-child(even) {
    width: 45%;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
