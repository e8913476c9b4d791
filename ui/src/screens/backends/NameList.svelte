<!-- @component A few names of many, and the rest on request. -->
<script lang="ts">
  import Button from '#components/Button.svelte';
  import Name from '#components/Name.svelte';
  import { count } from '#lib/format';

  const { names }: { names: string[] } = $props();

  const FEW = 8;
  let all = $state(false);
  const shown = $derived(all || names.length <= FEW + 1 ? names : names.slice(0, FEW));
</script>

<ul>
  {#each shown as name (name)}<li class="mono truncate" title={name}><Name {name} /></li>{/each}
  {#if shown.length < names.length}
    <li>
      <Button small variant="quiet" onclick={() => (all = true)}>
        and {count(names.length - shown.length)} more
      </Button>
    </li>
  {/if}
</ul>

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px;
  }

  .mono {
    padding: 1px 6px;
    border-radius: 4px;
    background: var(--hover);
  }
</style>
