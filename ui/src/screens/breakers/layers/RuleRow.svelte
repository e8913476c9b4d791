<script lang="ts">
  import type { RuleView } from '#api';
  import Meter from '#components/Meter.svelte';
  import Name from '#components/Name.svelte';
  import StateRow from '#components/StateRow.svelte';
  import { count, plural } from '#lib/format';
  import { to } from '#lib/router';
  import RuleBadge from '../../../features/breakers/RuleBadge.svelte';
  import { ruleLabels } from '../../../features/layers/labels';
  import { figureText, trippedIn } from '../../../features/layers/rules';
  import TripCause from './TripCause.svelte';

  const { rule, description }: { rule: RuleView; description: string } = $props();

  const MAX_SHOWN = 5;
  const { name } = $derived(ruleLabels[rule.rule]);
  const history = $derived(to.ruleHistory(rule.rule));
  const tripped = $derived(trippedIn([rule]));
</script>

{#snippet why()}
  {#each tripped.slice(0, MAX_SHOWN) as entry (entry.id)}<TripCause {entry} />{/each}
  {#if tripped.length > MAX_SHOWN}
    <a href={history}>And {count(tripped.length - MAX_SHOWN)} more, in the audit log</a>
  {/if}
{/snippet}

{#snippet gauge()}
  {#if rule.figure}
    {const { value, limit, target } = $derived(rule.figure)}
    <div>
      <p class="truncate" title={figureText(rule.figure)}>{figureText(rule.figure)}</p>
      <Meter label={name} {value} max={limit} tone={value < limit ? 'accent' : 'bad'} />
      {#if target}<p class="muted truncate" title={target}><Name name={target} /></p>{/if}
    </div>
  {/if}
{/snippet}

<StateRow label={name} figures={rule.figure ? gauge : undefined} why={tripped.length > 0 && why}>
  {#snippet state()}<RuleBadge state={rule.state} />{/snippet}
  <p>
    <strong>{name}</strong>
    {#if rule.count > 0}
      <a class="small" href={history} title="Since the app started">
        acted {rule.count === 1 ? 'once' : plural(rule.count, 'time')}
      </a>
    {/if}
  </p>
  <p class="muted small">{description}</p>
</StateRow>

<style>
  strong {
    margin-right: 6px;
    font-weight: 500;
  }
</style>
