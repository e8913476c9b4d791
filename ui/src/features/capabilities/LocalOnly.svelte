<!-- @component While Cloudflare serves, says that the data on screen is not the data in use. -->
<script lang="ts">
  import { useStatus } from '#api';
  import Notice from '#components/Notice.svelte';

  /** As in "stores". */
  const { what }: { what: string } = $props();
  const status = useStatus();
</script>

{#if status.value && status.value.backend !== 'local'}
  <Notice tone="neutral">
    These are the {what} on this machine. What <code>{status.value.backend}</code> keeps is in Cloudflare’s dashboard.
  </Notice>
{/if}
