<script lang="ts">
  import { to } from '#lib/router';
  import Name from './Name.svelte';

  const { name }: { name: string } = $props();
</script>

<a class="truncate" href={to.upstream(name)} title={name} aria-label={name}><Name {name} /></a>

<style>
  a {
    color: var(--text);
    font-variant-ligatures: none;
    font-weight: 500;
  }
</style>
