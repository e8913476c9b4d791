<!-- @component Cloudflare is out of reach, or still serves what it should not. Backends says so in its own places. -->
<script lang="ts">
  import { useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { count } from '#lib/format';
  import { pathSegments, to } from '#lib/router';
  import { hasBanner } from '../features/alerts/alerts';

  const status = useStatus();
  const alerts = $derived(status.value?.alerts.filter(hasBanner) ?? []);
  const alert = $derived(alerts.find(({ code }) => code === 'still_published') ?? alerts[0]);
</script>

{#if alert && pathSegments()[0] !== 'backends'}
  <Notice banner tone={alert.code === 'still_published' ? 'bad' : 'warn'}>
    <Sentence text={alert.message} />
    {#if alerts.length > 1}Backends shows {count(alerts.length - 1)} more.{/if}
    {#snippet actions()}<Button small href={to.backends}>Open Backends</Button>{/snippet}
  </Notice>
{/if}
