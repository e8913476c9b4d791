<!-- @component Stands in for a button that a browser may not press, with the command that does the same. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Notice from '#components/Notice.svelte';
  import Pasteable from '../clients/Snippet.svelte';

  /** `children` says what to do with the command. */
  const { command, children }: { command: string; children: Snippet } = $props();
</script>

<Notice tone="neutral" title="A browser cannot set a server’s command,">
  since that runs a program as you. {@render children()}
</Notice>
<Pasteable text={command} what="the command" />
