<!-- @component Who spent what, on which model. -->
<script lang="ts">
  import ChartColumn from '@lucide/svelte/icons/chart-column';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { now } from '#lib/clock';
  import { to } from '#lib/router';
  import { dayOf, daysUntil } from '../../features/usage/days';
  import type { Measure } from '../../features/usage/sums';
  import CapsCard from './CapsCard.svelte';
  import Charts from './Charts.svelte';
  import Totals from './Totals.svelte';
  import UsageTable from './UsageTable.svelte';

  let period = $state<number | 'month'>(30);
  let chosen = $state<Measure>();
  const today = $derived(dayOf(now()));

  const usage = new Live(async () => {
    const days = daysUntil(today, period);
    const [rows, caps] = await Promise.all([api.usage(days.length), api.caps()]);
    return { days, rows, caps };
  }, [api.usage, api.caps]);

  // With only free models, a chart of their cost would be empty.
  const hasCost = $derived(usage.value?.rows.some((row) => row.priced_cost_usd > 0) ?? true);
  const measure = $derived(chosen ?? (hasCost ? 'cost' : 'tokens'));
</script>

<Page title="Usage">
  {#snippet actions()}
    <Segmented
      label="Measure"
      options={[
        { value: 'cost' as const, label: 'Cost' },
        { value: 'tokens' as const, label: 'Tokens' },
      ]}
      bind:value={() => measure, (value) => (chosen = value)}
    />
    <Segmented
      label="Period"
      options={[
        { value: 1, label: 'Today' },
        { value: 7, label: '7 days' },
        { value: 30, label: '30 days' },
        { value: 'month' as const, label: 'This month' },
      ]}
      bind:value={period}
    />
  {/snippet}

  <Loaded live={usage} what="the usage">
    {#snippet children({ days, rows, caps })}
      {#if rows.length > 0}
        <Totals {rows} days={days.length} />
        <Charts {rows} {days} {measure} />
        <CapsCard {caps} />
        {#key days.length}<UsageTable {rows} {measure} />{/key}
      {:else}
        <Card flush>
          <Empty
            icon={ChartColumn}
            title={days.length === 1 ? 'No model calls today' : `No model calls in ${days.length} days`}
            text="Each call through the port is counted here, with its agent, its model and its cost."
          >
            <Button href={to.models}>Go to Models</Button>
          </Empty>
        </Card>
        <CapsCard {caps} />
      {/if}
    {/snippet}
  </Loaded>
</Page>
