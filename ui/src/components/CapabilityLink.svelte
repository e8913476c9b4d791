<script lang="ts">
  import { to } from '#lib/router';

  const { name, tab, version }: { name: string; tab?: string; version?: number } = $props();
  const split = $derived(name.indexOf('--') + 2);
</script>

<a class="truncate" href={to.capability(name, tab, version)} title={name}>
  <span>{name.slice(0, split)}</span>{name.slice(split)}
</a>

<style>
  a {
    color: var(--text);
    font-variant-ligatures: none;
    font-weight: 500;
  }

  span {
    color: var(--muted);
    font-weight: 400;
  }
</style>
