<script lang="ts">
  import type { ModelState } from '#api';
  import Badge from './Badge.svelte';
  import type { Tone } from './types';

  let { state }: { state: ModelState } = $props();

  const looks: Record<ModelState, { word: string; tone: Tone }> = {
    off: { word: 'Off', tone: 'neutral' },
    downloading: { word: 'Downloading', tone: 'accent' },
    loading: { word: 'Loading', tone: 'accent' },
    ready: { word: 'Ready', tone: 'good' },
    failed: { word: 'Failed', tone: 'bad' },
  };
</script>

<Badge tone={looks[state].tone}>{looks[state].word}</Badge>
