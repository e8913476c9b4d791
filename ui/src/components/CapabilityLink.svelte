<!-- @component A capability's name, or that of an MCP server or tool which stands in a capability's place. -->
<script lang="ts">
  import { to } from '#lib/router';
  import { splitName } from '#lib/targets';
  import Name from './Name.svelte';

  interface Props {
    name: string;
    tab?: string;
    version?: number;
    tabindex?: number;
  }

  const { name, tab, version, tabindex }: Props = $props();
  const [prefix] = $derived(splitName(name));
</script>

<a class="truncate" href={to.target(name, tab, version)} title={name} aria-label={name} {tabindex}>
  <Name {name} {prefix} />
</a>

<style>
  a {
    color: var(--text);
    font-variant-ligatures: none;
    font-weight: 500;
  }
</style>
