<!-- @component What publishing would put on the internet. -->
<script lang="ts">
  import type { PublishPlan } from '#api';
  import CodeReview from '../grants/CodeReview.svelte';
  import Needs from '../grants/Needs.svelte';

  const { plan }: { plan: PublishPlan } = $props();
  const { version, dependencies, secrets, needs, changes, schedule } = $derived(plan);
</script>

<p class="muted">
  Version {version} is uploaded to Cloudflare{dependencies.length > 0
    ? `, with ${dependencies.join(', ')}`
    : ''}.
  {#if secrets.length > 0}So {secrets.length === 1 ? 'is the secret' : 'are the secrets'}
    {secrets.join(', ')}.{/if}
  It uses Cloudflare’s KV stores and databases: the data on this machine stays here.
</p>
{#if schedule}
  <p class="muted">
    Its schedule will run on Cloudflare, and no longer here: <strong>{schedule}</strong>. Those runs are not
    listed under Schedules.
  </p>
{/if}
{#if needs.length > 0}
  <h3>Publishing also grants this</h3>
  <Needs {needs} />
{/if}
<CodeReview {changes} />
