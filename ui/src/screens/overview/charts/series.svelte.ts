import { api, connection, Live, type SeriesQuery, type TrafficSeries } from '#api';
import { visible } from '#lib/visible';

const TICK_MS = 1000;

/** Calls over time. It reads nothing while the page is hidden. */
export function liveSeries(query: () => SeriesQuery): Live<TrafficSeries> {
  const series = new Live(() => api.trafficSeries(query()), []);

  // At most one read a tick, however many calls there are; with none, one a step, to move time on.
  $effect(() => {
    if (!visible()) return;
    let hadCalls = false;
    let idleMs = 0;
    const stopListening = connection.listen(({ event }) => (hadCalls ||= event === 'activity'));
    const timer = setInterval(() => {
      idleMs += TICK_MS;
      if (!hadCalls && idleMs < (series.value?.step_ms ?? Infinity)) return;
      hadCalls = false;
      idleMs = 0;
      series.refresh();
    }, TICK_MS);
    return () => {
      stopListening();
      clearInterval(timer);
    };
  });
  return series;
}
