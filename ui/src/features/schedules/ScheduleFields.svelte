<!-- @component The fields of a schedule. Unless one is required, the others wait until there is a cron expression. -->
<script lang="ts">
  import Checkbox from '#components/Checkbox.svelte';
  import TextField from '#components/TextField.svelte';
  import type { ScheduleDraft } from '../capabilities/schedule';

  interface Props {
    schedule: ScheduleDraft;
    required?: boolean;
    /** The field that the last failure was about. */
    invalidField?: string;
  }

  let { schedule = $bindable(), required, invalidField }: Props = $props();
</script>

<TextField
  label="Cron expression"
  hint="“0 8 * * 1-5” is 08:00 on weekdays. The fields are minute, hour, day, month and weekday."
  placeholder="0 8 * * *"
  mono
  {required}
  aria-invalid={invalidField === 'schedule' || invalidField === 'schedule.cron'}
  bind:value={schedule.cron}
/>
{#if required === true || schedule.cron.trim()}
  <TextField
    label="Time zone"
    hint="As in Europe/Berlin."
    placeholder="This machine’s"
    aria-invalid={invalidField === 'schedule.timezone'}
    bind:value={schedule.timezone}
  />
  <TextField
    label="Input of each run"
    hint="In JSON."
    placeholder={'{"name": "Ada"}'}
    aria-invalid={invalidField === 'schedule.input'}
    bind:value={schedule.input}
  />
  <Checkbox
    label="Skip missed runs"
    hint="Otherwise, it runs once for all that were missed during sleep or while the app was off."
    bind:checked={() => schedule.missed === 'skip', (skip) => (schedule.missed = skip ? 'skip' : undefined)}
  />
{/if}
