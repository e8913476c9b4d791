<!-- @component Which version is on the internet, and what becomes of later ones. -->
<script lang="ts">
  import type { Publication } from '#api';
  import Badge from '#components/Badge.svelte';

  const { publication }: { publication: Publication } = $props();
</script>

<div class="row">
  <span>Version {publication.version}</span>
  {#if publication.state === 'taking_down'}<Badge tone="bad">Still answers</Badge>
  {:else if publication.state === 'taken_down'}<Badge>Taken down</Badge>
  {:else if publication.outdated}<Badge tone="warn">Newer code waits</Badge>
  {:else if publication.follow}<Badge>Follows</Badge>{/if}
</div>
