<!-- @component The only sight of a hook's URL. Escape does not close it, since that would lose the URL. -->
<script lang="ts">
  import type { Hook } from '#api';
  import Button from '#components/Button.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Dialog from '#components/Dialog.svelte';

  const { hook, onclose }: { hook: Hook; onclose: () => void } = $props();
</script>

<Dialog wide title="The hook of {hook.capability}" onsubmit={onclose}>
  <p class="muted">Copy it now. Only its hash is kept, so it cannot be shown again.</p>
  {#if hook.url}<Copyable text={hook.url} what="the hook’s URL" />{/if}
  <p class="muted">
    A service on the internet cannot reach this machine by itself. Run a tunnel to Sigil Console’s port, and
    give the service the tunnel’s address with this path.
  </p>
  {#if hook.path}<Copyable text={hook.path} what="the hook’s path" />{/if}
  {#snippet actions()}<Button variant="primary" submit>Done</Button>{/snippet}
</Dialog>
