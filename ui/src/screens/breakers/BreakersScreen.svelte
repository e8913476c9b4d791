<!-- @component Chooses the page for a location below #/breakers. -->
<script lang="ts">
  import Page from '#components/Page.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import Tabs from '#components/Tabs.svelte';
  import { navigate, pathSegments, query, replaceUrl, to } from '#lib/router';
  import { parseLayer, parseRule } from '../../features/layers/rules';
  import AuditTab from './AuditTab.svelte';
  import BreakersTab from './BreakersTab.svelte';
  import LayersTab from './layers/LayersTab.svelte';
  import LayerSelect from './LayerSelect.svelte';

  const [, tab, segment] = $derived(pathSegments());
  const layer = $derived(parseLayer(segment));
  const { q: filter = '', target, rule: named } = $derived(query());
  const rule = $derived(parseRule(named));

  const parts = [
    { label: 'Layers', href: to.breakers },
    { label: 'All breakers', href: to.breakerList },
    { label: 'Audit log', href: to.audit() },
  ];
  const current = $derived(
    parts.find(({ href }) => href === `${to.breakers}/${tab ?? ''}`)?.href ?? to.breakers,
  );
</script>

<Page title="Breakers">
  {#snippet actions()}
    {#if current === to.breakerList}
      <SearchBox label="Filter by name" bind:value={() => filter, (q) => replaceUrl(to.breakerOf(q))} />
    {:else if current === to.audit()}
      <LayerSelect {layer} onchange={(chosen) => navigate(to.audit(chosen, target))} />
    {/if}
  {/snippet}
  {#snippet tabs()}<Tabs label="Parts" tabs={parts} {current} />{/snippet}

  {#if current === to.breakerList}
    <BreakersTab {filter} />
  {:else if current === to.audit()}
    {#key `${layer} ${target} ${rule}`}<AuditTab {layer} {target} {rule} />{/key}
  {:else}
    <LayersTab chosen={layer} />
  {/if}
</Page>
