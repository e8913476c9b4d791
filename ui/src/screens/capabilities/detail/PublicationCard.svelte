<script lang="ts">
  import type { Publication } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import Time from '#components/Time.svelte';
  import PublishedVersion from '../../../features/publishing/PublishedVersion.svelte';
  import { rotateKey, update } from '../../../features/publishing/publishing.svelte';

  const { publication }: { publication: Publication } = $props();
  const { capability, url, published_at, problem } = $derived(publication);
</script>

<Card title="Published">
  {#snippet actions()}<Button small onclick={() => update(publication)}>Update…</Button><Button
      small
      onclick={() => rotateKey(capability)}
    >
      New key
    </Button>{/snippet}
  {#if problem}<Notice tone={publication.state === 'taking_down' ? 'bad' : 'warn'}>
      <Sentence text={problem} />
    </Notice>{/if}
  <PublishedVersion {publication} />
  <Copyable text={url} what="the published URL" />
  <p class="muted small">Its key was made <Time at={published_at} />.</p>
</Card>
