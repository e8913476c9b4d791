<script lang="ts">
  import type { Tone } from './types';

  interface Props {
    label: string;
    value: number;
    max: number;
    tone?: Tone;
  }

  const { label, value, max, tone = 'accent' }: Props = $props();
  const shown = $derived(Math.min(value, max));
</script>

<div
  role="meter"
  aria-label={label}
  aria-valuenow={shown}
  aria-valuemin={0}
  aria-valuemax={max}
  data-tone={tone}
>
  {#if value > 0}<i style:width="{(shown / max) * 100}%"></i>{/if}
</div>

<style>
  div {
    height: 4px;
    overflow: hidden;
    border-radius: 2px;
    background: var(--pressed);
  }

  i {
    display: block;
    min-width: 3px;
    height: 100%;
    border-radius: inherit;
    background: var(--ink);
  }
</style>
