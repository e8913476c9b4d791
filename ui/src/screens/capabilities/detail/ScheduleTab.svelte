<!-- @component A capability's schedule and its runs. The schedule is set, changed and removed here, without the code. -->
<script lang="ts">
  import CalendarClock from '@lucide/svelte/icons/calendar-clock';
  import { act, api, Live, type CapabilityDetail } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import FormDialog from '#components/FormDialog.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { amend } from '../../../features/capabilities/actions';
  import { fromSchedule, OFF, toSchedule, type ScheduleDraft } from '../../../features/capabilities/schedule';
  import RunsCard from '../../../features/schedules/RunsCard.svelte';
  import ScheduleFields from '../../../features/schedules/ScheduleFields.svelte';
  import ScheduleRow from '../../../features/schedules/ScheduleRow.svelte';

  const { capability }: { capability: CapabilityDetail } = $props();
  const name = $derived(capability.capability);
  const runs = new Live(() => api.runs(name), [api.runs]);
  const view = $derived(runs.value?.schedule);

  let draft = $state<ScheduleDraft>();
  /** The schedule as it was when the dialog opened. */
  let before = $state('');
  const current = $derived(JSON.stringify(view?.schedule ?? null));

  function edit() {
    draft = fromSchedule(view?.schedule);
    before = current;
  }

  let saving = $state(false);

  async function save() {
    const schedule = draft && (toSchedule(draft) ?? OFF);
    saving = true;
    await amend(capability, { schedule }).finally(() => (saving = false));
  }

  async function remove() {
    const question = {
      title: `Remove the schedule of ${name}?`,
      consequence:
        'It will no longer run by itself, and can still be called. To stop it for a while, pause it.',
      verb: 'Remove',
    };
    if (await confirm(question)) await act(() => amend(capability, { schedule: OFF }));
  }
</script>

<Card title="Schedule" flush>
  {#snippet actions()}
    {#if view}
      <Button small label="Change the schedule" onclick={edit}>Change…</Button>
      <Button small label="Remove the schedule" onclick={remove}>Remove</Button>
    {/if}
  {/snippet}
  <Loaded live={runs} what="the schedule">
    {#if view}
      {const { cron, input, missed } = $derived(fromSchedule(view.schedule))}
      <ul>
        <ScheduleRow {view} asks={!!capability.grant_request}>
          <p>{view.words}</p>
          <p class="muted small truncate" title={input}>
            <code>{cron}</code>
            {#if missed === 'skip'}· skips missed runs{/if}
            {#if input}· with <code>{input}</code>{/if}
          </p>
        </ScheduleRow>
      </ul>
    {:else}
      <Empty
        icon={CalendarClock}
        title="It runs only when it is called"
        text="With a schedule it also runs by itself, while Sigil Console is running."
      >
        <Button variant="primary" onclick={edit}>Set a schedule…</Button>
      </Empty>
    {/if}
  </Loaded>
</Card>
{#if view ?? runs.value?.items.length}<RunsCard title="Runs" {name} {runs} />{/if}

{#if draft}
  <FormDialog title="The schedule of {name}" verb="Save" work={save} onclose={() => (draft = undefined)}>
    <ScheduleFields required bind:schedule={draft} />
    {#if current !== before && !saving}
      <Notice tone="warn" title="Its schedule has changed since you opened this.">
        {view ? `It is now: ${view.words}.` : 'It has none now.'} Saving replaces that.
      </Notice>
    {/if}
  </FormDialog>
{/if}
