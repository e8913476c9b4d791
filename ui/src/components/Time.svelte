<script lang="ts">
  import { now } from '#lib/clock';
  import { moment, relative } from '#lib/format';

  /** In milliseconds since the epoch, or RFC 3339. */
  const { at }: { at: number | string } = $props();
  const date = $derived(new Date(at));
</script>

<time datetime={date.toISOString()} title={moment(date)}>{relative(date.getTime(), now())}</time>
