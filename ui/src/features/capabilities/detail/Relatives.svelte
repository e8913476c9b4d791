<!-- @component One step along the dependencies. Each further step is read when it is opened. -->
<script lang="ts">
  import type { CapabilityDetail } from '#api';
  import Button from '#components/Button.svelte';
  import { count } from '#lib/format';
  import { fullName } from '../words';
  import Relative from './Relative.svelte';

  const { of, way }: { of: CapabilityDetail; way: 'requires' | 'required_by' } = $props();

  const STEP = 40;
  let shown = $state(STEP);
  const names = $derived([...new Set(of[way].map((name) => fullName(name, of.agent)))]);
</script>

<ul>
  {#each names.slice(0, shown) as name (name)}
    <Relative {name} {way} pinned={!name.startsWith(`${of.agent}--`)} />
  {/each}
  {#if names.length > shown}
    <li>
      <Button small variant="quiet" onclick={() => (shown += STEP)}>
        {count(names.length - shown)} more
      </Button>
    </li>
  {/if}
</ul>

<style>
  ul {
    padding: 4px 0 4px 6px;
  }

  :global(li) > ul {
    margin-left: 13px;
    padding-block: 0;
    border-left: 1px solid var(--line);
  }
</style>
