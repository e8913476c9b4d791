<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ScrollText from '@lucide/svelte/icons/scroll-text';
  import { tick } from 'svelte';
  import { act } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import { moment, plural, recentTime } from '#lib/format';
  import { query, to } from '#lib/router';
  import { serverTarget } from '#lib/targets';
  import { LogTail } from './tail.svelte';

  const { name }: { name: string } = $props();
  const isServer = $derived(!!serverTarget(name));
  const request = $derived(query().request);
  const tail = new LogTail(
    () => name,
    () => request,
  );

  const tones = { debug: 'neutral', info: 'neutral', warn: 'warn', error: 'bad' };

  /** Scrolling up to read lets go of the newest entry, and scrolling to the end takes hold again. */
  let following = $state(true);

  function keepAtEnd(log: HTMLElement) {
    if (tail.value && following) log.scrollTop = log.scrollHeight;
  }

  let scroller = $state<HTMLElement>();

  /** The last of the entries that come in is in sight, above the one that was first. */
  async function showEarlier() {
    const first = scroller?.firstElementChild;
    following = false;
    await tail.showEarlier();
    await tick();
    first?.scrollIntoView({ block: 'end' });
  }

  function noteScroll({ currentTarget: log }: { currentTarget: HTMLElement }) {
    following = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  }
</script>

<Card title="Logs" note={following && !tail.failure ? 'Following' : undefined} flush fill>
  {#snippet actions()}
    {#if !following}<Button small icon={ArrowDown} onclick={() => (following = true)}>Follow</Button>{/if}
  {/snippet}
  {#if request}
    <Notice banner tone="neutral">
      These are the entries of the request <code>{request}</code>.
      <a href={to.target(name, 'logs')}>Show all entries</a>
    </Notice>
  {/if}
  {#if tail.earlier > 0}
    <Notice banner tone="neutral">
      {plural(tail.earlier, 'earlier entry is', 'earlier entries are')} not shown.
      {#snippet actions()}<Button small onclick={() => act(showEarlier)}>Show earlier</Button>{/snippet}
    </Notice>
  {/if}
  <Loaded live={tail} what="the logs">
    {#snippet children(entries)}
      {#if entries.length > 0}
        <!-- svelte-ignore a11y_no_noninteractive_tabindex (WebKit lets the keyboard scroll only what it can focus) -->
        <div
          class="log mono"
          role="log"
          aria-label="Log entries"
          tabindex="0"
          onscroll={noteScroll}
          bind:this={scroller}
          {@attach keepAtEnd}
        >
          {#each entries as { id, at, level, version, request_id, message } (id)}
            <div class="entry" data-tone={tones[level]}>
              <time class="muted" title={moment(at)}>{recentTime(at)}</time>
              {#if !isServer}<span class="muted" title={request_id && `Request ${request_id}`}>
                  v{version}
                </span>{/if}
              <span class="level">{level}</span>
              <pre class="grow">{message}</pre>
            </div>
          {/each}
        </div>
      {:else if request}
        <Empty
          icon={ScrollText}
          title="No entries"
          text="That call logged nothing, or its entries are no longer kept."
        />
      {:else}
        <Empty
          icon={ScrollText}
          title="Nothing logged yet"
          text={isServer
            ? 'What it writes to standard error appears here as it happens.'
            : 'Its console output and its exceptions appear here as they happen.'}
        />
      {/if}
    {/snippet}
  </Loaded>
</Card>

<style>
  .log {
    flex: 1 1 0;
    padding: 6px 0;
    overflow-y: auto;
    outline-offset: -2px;
  }

  .entry {
    display: flex;
    gap: 12px;
    padding: 2px 14px;
  }

  .entry:not([data-tone='neutral']) {
    background: color-mix(in srgb, var(--tint) 60%, transparent);
  }

  .level {
    width: 5ch;
    color: var(--ink);
  }
</style>
