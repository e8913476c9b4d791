<!-- @component Leads to a connected client, its servers, its models and a first call. The runtime's facts tick each off. -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import type { ServerView, Status } from '#api';
  import FirstSteps from './FirstSteps.svelte';
  import { guide } from './guide.svelte';

  interface Props {
    status: Status;
    servers: ServerView[];
    /** What comes below. It waits for the guide, which would otherwise push it from under the pointer. */
    children: Snippet;
  }

  const { status, servers, children }: Props = $props();
  const shown = $derived(guide.isShown(status));
  let drawn = $state(!untrack(() => shown));

  // Once it has been seen, only the owner closes it.
  $effect(() => {
    if (shown) untrack(() => guide.show(status.home));
  });
</script>

{#if shown}<FirstSteps {status} {servers} ondrawn={() => (drawn = true)} />{/if}
{#if drawn || !shown}{@render children()}{/if}
