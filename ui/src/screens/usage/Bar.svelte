<!-- @component One bar of coloured parts. `top` is the value that would fill its box. -->
<script lang="ts">
  import { reading, type Measure } from '../../features/usage/sums';
  import type { Part } from './series';

  interface Props {
    parts: Part[];
    measure: Measure;
    top: number;
    upright?: boolean;
  }

  const { parts, measure, top, upright }: Props = $props();
</script>

<div class={{ upright }}>
  {#each parts.filter(({ sum }) => sum[measure] > 0) as { series, sum } (series.colour)}
    <i
      title="{series.label}: {reading(sum, measure)}"
      style:flex-basis="{(sum[measure] / top) * 100}%"
      style:background={series.colour}
    ></i>
  {/each}
</div>

<style>
  div {
    display: flex;
    height: 8px;
  }

  i {
    min-width: 1px;
  }

  i:last-child {
    border-radius: 0 2px 2px 0;
  }

  .upright {
    flex-direction: column-reverse;
    width: min(70%, 56px);
    height: 100%;
    margin-inline: auto;
  }

  .upright i:last-child {
    border-radius: 2px 2px 0 0;
  }
</style>
