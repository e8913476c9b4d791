<!-- @component Sends the owner to a remote server's sign-in page, and closes once the runtime has the tokens. -->
<script lang="ts">
  import { onDestroy, onMount } from 'svelte';
  import { Action, api, openInBrowser, type ServerView } from '#api';
  import Button from '#components/Button.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import { toasts } from '#lib/toasts.svelte';

  const { server, onclose }: { server: ServerView; onclose: () => void } = $props();

  let url = $state<string>();
  let closed = false;
  onDestroy(() => (closed = true));
  const action = new Action();

  const open = () =>
    action.run(async () => {
      url ??= (await api.signInToServer(server.name)).url;
      if (!closed) await openInBrowser(url);
    });

  onMount(() => void open());
  $effect(() => {
    if (!url || !server.signed_in || server.state === 'sign_in' || server.state === 'starting') return;
    toasts.success(`Signed in to ${server.name}.`);
    onclose();
  });
</script>

<Dialog title="Sign in to {server.name}" stoppable oncancel={onclose} onsubmit={open}>
  {#if url}
    <p>
      Finish in your browser within ten minutes. If no page has opened, paste this link into a browser on the
      machine where Sigil Console runs.
    </p>
    <Copyable text={url} what="the sign-in link" />
  {:else if !action.failure}
    <p class="muted" role="status">Asking the server where to sign in…</p>
  {/if}
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button onclick={onclose}>Close</Button>
    <Button variant="primary" submit busy={action.busy}>
      {!url && action.failure ? 'Try again' : 'Open in the browser'}
    </Button>
  {/snippet}
</Dialog>
