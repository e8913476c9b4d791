<script lang="ts">
  import { providePublishing } from '#api';
  import { publish, publishing, unpublish } from './publishing.svelte';
  import PublishSteps from './PublishSteps.svelte';

  providePublishing({ publish, unpublish });
</script>

{#if publishing.open}
  <PublishSteps {...publishing.open} onclose={() => (publishing.open = undefined)} />
{/if}
