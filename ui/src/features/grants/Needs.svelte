<!-- @component The grants that are asked for, each with what it means. -->
<script lang="ts">
  import type { Need } from '#api';
  import Badge from '#components/Badge.svelte';
  import Sentence from '#components/Sentence.svelte';
  import AccessBadge from './AccessBadge.svelte';

  const { needs }: { needs: Need[] } = $props();
</script>

<ul>
  {#each needs as need (`${need.capability} ${need.grant}`)}
    <li>
      <p class="row">
        <code>{need.grant}</code>
        <AccessBadge access={need.secret_access} />
        {#if need.public}<Badge tone="warn">For every agent’s calls</Badge>{/if}
      </p>
      <p><Sentence text={need.prompt} /></p>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--hover);
  }

  code {
    font-weight: 600;
  }
</style>
