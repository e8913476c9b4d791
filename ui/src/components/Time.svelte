<script lang="ts">
  import { now } from '#lib/clock';
  import { relative } from '#lib/format';

  /** In milliseconds since the epoch, or RFC 3339. */
  const { at }: { at: number | string } = $props();
  const date = $derived(new Date(at));
</script>

<time datetime={date.toISOString()} title={date.toLocaleString()}>{relative(date.getTime(), now())}</time>
