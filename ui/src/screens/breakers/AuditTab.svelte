<script lang="ts">
  import ScrollText from '@lucide/svelte/icons/scroll-text';
  import { api, Live, type Layer, type Rule } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Pager from '#components/Pager.svelte';
  import Sentence from '#components/Sentence.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { plural } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { to } from '#lib/router';
  import EntryBadge from '../../features/breakers/EntryBadge.svelte';
  import { layerLabels, ruleLabels } from '../../features/layers/labels';

  const { layer, target, rule }: { layer?: Layer; target?: string; rule?: Rule } = $props();
  const subject = $derived(target ?? (rule && ruleLabels[rule].name));

  const PAGE = 50;
  const pages = new Pagination<number>();
  // One more than is shown tells whether there is a next page.
  const entries = new Live(
    () => api.audit({ layer, target, rule, before: pages.cursor, limit: PAGE + 1 }),
    [api.audit],
  );
</script>

<Card title={subject && `History of ${subject}`} flush fill>
  {#snippet actions()}
    {#if target}<a class="small" href={to.calls({ target })}>Its calls</a>{/if}
    <a class="small" href={to.audit(layer)}>The whole log</a>
  {/snippet}
  <Loaded live={entries} what="the audit log">
    {#snippet children(all)}
      {const last = $derived(all.length > PAGE ? all[PAGE - 1] : undefined)}
      {#if all.length > 0}
        <Table
          label="Audit log"
          columns={[
            { label: 'When', width: 92 },
            { label: 'Layer', width: 96 },
            { label: 'Rule', width: 140, wide: true },
            { label: 'State', width: 86 },
            { label: 'What happened' },
          ]}
          items={all.slice(0, PAGE)}
          key={({ id }) => id}
        >
          {#snippet row(entry)}
            <td class="muted"><Time at={entry.at} /></td>
            <td>{layerLabels[entry.layer].name}</td>
            <td class="wide muted">{ruleLabels[entry.rule].name}</td>
            <td><EntryBadge {entry} /></td>
            <td class="wrap">
              <Sentence text={entry.message} />
              {#if entry.count > 1}<span class="muted">
                  {plural(entry.count, 'time')} within a minute.
                </span>{/if}
            </td>
          {/snippet}
        </Table>
      {:else}
        <Empty
          icon={ScrollText}
          title={layer ? `Nothing from ${layerLabels[layer].name}` : 'Nothing has tripped'}
          text="Each trip, recovery and incident is listed here with its cause, and so is each hold and reset."
        />
      {/if}
      <Pager
        {pages}
        summary="Page {pages.index + 1}, newest first"
        onnext={last && (() => pages.forward(last.id))}
      />
    {/snippet}
  </Loaded>
</Card>

<style>
  a {
    flex: none;
    margin-left: 6px;
  }
</style>
