<script lang="ts">
  import { to } from '#lib/router';

  interface Props {
    name: string;
    tab?: string;
    version?: number;
    tabindex?: number;
  }

  const { name, tab, version, tabindex }: Props = $props();
  const split = $derived(name.indexOf('--') + 2);
</script>

<a class="truncate" href={to.capability(name, tab, version)} title={name} {tabindex}>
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
