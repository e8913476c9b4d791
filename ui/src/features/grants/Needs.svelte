<!-- @component The grants that are asked for, each with what it means. -->
<script lang="ts">
  import type { Need } from '#api';
  import Badge from '#components/Badge.svelte';
  import { revealed } from '#lib/revealed';
  import AccessBadge from './AccessBadge.svelte';
  import GrantName from './GrantName.svelte';

  const { needs }: { needs: Need[] } = $props();
</script>

<ul>
  {#each needs as need (`${need.capability} ${need.grant}`)}
    <li>
      <p class="row">
        <strong><GrantName grant={need.grant} /></strong>
        <AccessBadge {need} />
        {#if need.public}<Badge tone="warn">For every agent’s calls</Badge>{/if}
      </p>
      <!-- Not a Sentence, which would take the backticks out of a path. -->
      <p>{revealed(need.prompt)}</p>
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
</style>
