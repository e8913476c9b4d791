<!-- @component Every schedule, above the runs of the one that is chosen. -->
<script lang="ts">
  import CalendarClock from '@lucide/svelte/icons/calendar-clock';
  import { api, Live, type ScheduleView } from '#api';
  import Button from '#components/Button.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Name from '#components/Name.svelte';
  import Page from '#components/Page.svelte';
  import { pathSegments, replaceUrl, to } from '#lib/router';
  import RequestToApprove from '../../features/grants/RequestToApprove.svelte';
  import { cronOf } from '../../features/grants/schedule';
  import ScheduleRow from '../../features/schedules/ScheduleRow.svelte';
  import ChosenRuns from './ChosenRuns.svelte';

  const schedules = new Live(api.schedules);
  const grants = new Live(api.grants);

  /** The first is chosen once, so that a schedule which an agent adds never takes the place of the one on screen. */
  let opening = $state<string>();
  $effect.pre(() => void (opening ??= schedules.value?.[0]?.capability));
  const chosen = $derived(
    schedules.value?.find(({ capability }) => capability === (pathSegments()[1] ?? opening)) ??
      schedules.value?.[0],
  );
  const name = $derived(chosen?.capability);
  const request = $derived(chosen && requestOf(chosen));

  /** The request that keeps it from running, or that would give it another schedule. */
  function requestOf(view: ScheduleView) {
    const found = grants.value?.requests.find(({ capability }) => capability === view.capability);
    return view.state === 'waiting' || found?.needs.some(({ grant }) => cronOf(grant)) ? found : undefined;
  }

  let list = $state<HTMLElement>();
  $effect(() => {
    if (name) list?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
  });
</script>

<Page title="Schedules">
  <Loaded live={schedules} what="the schedules">
    {#snippet children(items)}
      {#if name}
        <ul aria-label="Schedules" bind:this={list}>
          {#each items as view (view.capability)}
            <ScheduleRow
              {view}
              current={view.capability === name}
              asks={!!requestOf(view)}
              onrun={() => replaceUrl(to.schedule(view.capability))}
            >
              <a href={to.schedule(view.capability)}>
                <strong class="truncate"><Name name={view.capability} /></strong>
                <span class="muted small">{view.words}</span>
              </a>
            </ScheduleRow>
          {/each}
        </ul>
        {#if request}<RequestToApprove {request} />{/if}
        {#key name}<ChosenRuns {name} />{/key}
      {:else}
        <Empty
          icon={CalendarClock}
          title="Nothing runs by itself yet"
          text="Ask your client for a tool that runs every morning, or open a capability and set its schedule under Schedule. The examples reminder and page-watch have one."
        >
          <Button href={to.capabilities}>Choose a capability</Button>
          <Button href={to.examples}>See the examples</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

<style>
  ul {
    --actions: 100px;
    position: relative;
    flex: none;
    max-height: 50%;
    overflow: hidden auto;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  a {
    display: grid;
    color: inherit;
    text-decoration: none;
  }

  strong {
    font-variant-ligatures: none;
    font-weight: 500;
  }

  a:hover strong {
    text-decoration: underline;
  }
</style>
