<!-- @component What is running, what failed, and what it cost. -->
<script lang="ts">
  import { api, Live, type Status } from '#api';
  import { now } from '#lib/clock';
  import { compact, count, plural } from '#lib/format';
  import { to } from '#lib/router';
  import { dayOf, daysUntil } from '../../../features/usage/days';
  import { reading, sumOf } from '../../../features/usage/sums';
  import { liveSeries } from '../charts/series.svelte';
  import Answer from './Answer.svelte';

  const { status }: { status: Status } = $props();
  const { capabilities, used_slots, servers, schedules, open_breakers } = $derived(status);

  const alsoRunning = $derived(
    [
      servers.total > 0 && `${count(servers.running)} of ${plural(servers.total, 'server')}`,
      schedules > 0 && plural(schedules, 'schedule'),
    ].filter(Boolean),
  );

  const series = liveSeries(() => ({ range: '24h' }));
  const day = $derived(series.value?.total);
  const alsoFailed = $derived([
    ...(day?.rejected ? [`${count(day.rejected)} rejected`] : []),
    open_breakers > 0 ? `${plural(open_breakers, 'breaker')} open` : 'no breaker open',
  ]);

  const today = $derived(dayOf(now()));
  const usage = new Live(() => api.usage(daysUntil(today, 'month').length), [api.usage]);
  const month = $derived(usage.value && sumOf(usage.value));
  const spent = $derived(usage.value && sumOf(usage.value.filter((row) => row.day === today)));
  const costNote = $derived.by(() => {
    if (!month) return undefined;
    if (month.calls === 0) return 'No calls this month';
    return `${month.cost > 0 ? reading(month, 'cost') : `${compact(month.tokens)} tokens`} this month`;
  });
</script>

<div>
  <Answer
    title="Running"
    href={to.capabilities}
    value={count(used_slots)}
    unit="of {plural(capabilities, 'capability', 'capabilities')}"
    note={alsoRunning.join(' · ') || 'No servers or schedules'}
  />
  <Answer
    title="Failed"
    href={to.calls({ failures: true })}
    value={day && count(day.failed)}
    unit={day ? `of ${plural(day.calls, 'call')}` : ''}
    note={series.failure?.message ?? ['In 24 h', ...alsoFailed].join(' · ')}
    bad={!!day?.failed}
  />
  <Answer
    title="Model cost"
    href={to.usage}
    value={spent && reading(spent, 'cost')}
    unit="today (UTC)"
    note={usage.failure?.message ?? costNote}
  />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: var(--gap);
  }
</style>
