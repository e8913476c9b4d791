<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import Eraser from '@lucide/svelte/icons/eraser';
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import SearchX from '@lucide/svelte/icons/search-x';
  import { untrack } from 'svelte';
  import { act, api, connection, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import Pager from '#components/Pager.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { count, plural } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { query, to } from '#lib/router';
  import CallPanel from './CallPanel.svelte';
  import CallTable from './CallTable.svelte';
  import { currentFilter, updateFilter, type Filter } from './filter';
  import Filters from './Filters.svelte';

  const PAGE = 50;

  // As text, so that opening a call does not count as a new question.
  const asked = $derived(JSON.stringify(currentFilter()));
  const filter = $derived(JSON.parse(asked) as Filter);
  const opened = $derived(Number(query().call) || undefined);

  const pages = new Pagination<number>();
  $effect.pre(() => {
    if (asked) pages.rewind();
  });

  let clearings = $state(0);
  const latest = new Live(async () => {
    const question = `${asked} ${pages.cursor} ${clearings}`;
    return { question, ...(await api.traffic({ ...filter, before: pages.cursor, limit: PAGE })) };
  }, [api.traffic]);

  let paused = $state(false);
  let interacting = $state(false);
  const held = $derived(paused || interacting || opened !== undefined);

  /** While the list is held, only the answer to a new question replaces it. */
  let shown = $state.raw<typeof latest.value>();
  $effect.pre(() => {
    const answer = latest.value;
    if (!held || answer?.question !== untrack(() => shown?.question)) shown = answer;
  });
  const newer = $derived(latest.value && shown ? latest.value.cursor - shown.cursor : 0);

  async function clear() {
    const consequence = 'Their steps and any recorded bodies go with them. Totals, charts and logs stay.';
    if (!(await confirm({ title: 'Forget the recent calls?', consequence, verb: 'Forget' }))) return;
    await act(api.clearTraffic);
    pages.rewind();
    clearings++;
  }
</script>

<Page title="Traffic">
  {#snippet actions()}
    {#if connection.state.is !== 'lost'}
      <span class={['state muted small', { held }]}>
        {paused ? 'Paused' : held ? 'Held' : 'Live'}{#if newer > 0}, {count(newer)} new{/if}
      </span>
    {/if}
    <SearchBox
      label="Search calls or request ids"
      bind:value={() => filter.q ?? '', (q) => updateFilter({ q })}
    />
    <Button
      icon={paused ? Play : Pause}
      label={paused ? 'Resume' : 'Pause'}
      onclick={() => (paused = !paused)}
    />
    <Button icon={Eraser} label="Forget the recent calls" onclick={clear} />
  {/snippet}

  <div class={['panes', { opened }]}>
    <div class="list stack">
      <Filters {filter} calls={shown?.items ?? []} />
      <Card flush fill>
        <Loaded live={latest} what="the calls">
          {#if shown}
            {const { items, total } = $derived(shown)}
            {const last = $derived(total > items.length ? items.at(-1) : undefined)}
            {#if items.length > 0}
              <CallTable calls={items} {opened} bind:interacting />
            {:else if pages.index > 0}
              <Empty
                icon={Activity}
                title="These calls are no longer kept"
                text="Newer ones took their place."
              />
            {:else if asked === '{}'}
              <Empty
                icon={Activity}
                title="No calls yet"
                text="Each call to a capability or a model shows here, with what happened on its way."
              />
            {:else}
              <Empty
                icon={SearchX}
                title={asked === '{"failures":true}' ? 'No failures' : 'No call matches'}
                text="Only the latest calls are kept, and only failed ones outlast a restart."
              >
                <Button href={to.traffic}>Show all calls</Button>
              </Empty>
            {/if}
            <Pager
              {pages}
              summary="Page {pages.index + 1}, with {plural(total - items.length, 'older call')}"
              onnext={last && (() => pages.forward(last.id))}
            />
          {/if}
        </Loaded>
      </Card>
    </div>
    {#if opened}<CallPanel id={opened} calls={shown?.items ?? []} />{/if}
  </div>
</Page>

<style>
  .state {
    flex: none;
    margin-right: 4px;
    font-variant-numeric: tabular-nums;
  }

  .state::before {
    content: '';
    display: inline-block;
    width: 7px;
    height: 7px;
    margin-right: 6px;
    border-radius: 50%;
    background: var(--good);
  }

  .held::before {
    background: var(--line-strong);
  }

  .panes {
    display: grid;
    flex: 1 1 0;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    gap: var(--gap);
    min-height: 260px;
  }

  .opened {
    grid-template-columns: minmax(0, 1fr) clamp(420px, 44%, 620px);
  }

  @container page (width < 940px) {
    .opened {
      grid-template-columns: minmax(0, 1fr);
    }

    .opened .list {
      display: none;
    }
  }
</style>
