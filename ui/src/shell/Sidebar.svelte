<script lang="ts">
  import Search from '@lucide/svelte/icons/search';
  import { connection, useStatus } from '#api';
  import Badge from '#components/Badge.svelte';
  import Logo from '#components/Logo.svelte';
  import { count } from '#lib/format';
  import { MOD } from '#lib/keys';
  import { groups, type Screen } from '../screens';
  import { palette } from './palette/palette.svelte';
  import ThemeChoice from './ThemeChoice.svelte';

  const { current }: { current: Screen } = $props();
  const status = useStatus();

  const state = $derived.by(() => {
    const url = status.value?.listener.url;
    if (connection.state.is === 'lost') return { tone: 'bad', text: 'Reconnecting…' };
    if (status.failure?.code || (status.failure && !status.value))
      return { tone: 'warn', text: 'The status is unknown' };
    if (!status.value) return { tone: 'neutral', text: 'Connecting…' };
    return url
      ? { tone: 'good', text: `Serving on ${new URL(url).host}` }
      : { tone: 'bad', text: 'No port is open' };
  });
</script>

<aside>
  <header class="row"><Logo size={24} /><strong class="words">Sigil Console</strong></header>
  <button
    class="row"
    type="button"
    aria-keyshortcuts="Control+K Meta+K"
    onclick={() => (palette.open = true)}
  >
    <Search size={16} />
    <span class="words grow">Search</span>
    <kbd class="words" aria-hidden="true">{MOD} K</kbd>
  </button>
  <nav aria-label="Screens">
    {#each groups as { title, screens } (title)}
      <div role="group" aria-label={title}>
        {#if title}<p class="words muted" aria-hidden="true">{title}</p>{/if}
        {#each screens as { label, href, icon: Glyph, badge } (href)}
          {const waiting = $derived(status.value && badge?.count(status.value))}
          <a class="row" {href} aria-current={href === current.href ? 'page' : undefined}>
            <Glyph size={16} />
            <span class="words truncate grow">{label}</span>
            {#if badge && waiting}
              <span class="words row">
                <Badge tone={badge.tone}>
                  {count(waiting)}<span class="visually-hidden">&nbsp;{badge.meaning}</span>
                </Badge>
              </span>
            {/if}
          </a>
        {/each}
      </div>
    {/each}
  </nav>
  <footer class="stack small muted">
    <p class="state truncate" data-tone={state.tone} title={state.text}>{state.text}</p>
    <div class="row">
      <span class="grow">{status.value && `Version ${status.value.version}`}</span>
      <ThemeChoice />
    </div>
  </footer>
</aside>

<style>
  aside {
    --row: 30px;
    --between: 10px;
    display: flex;
    flex-direction: column;
    padding: 9px 8px 14px;
    overflow-y: auto;
  }

  header {
    flex: none;
    height: 52px;
    padding: 0 6px;
    font-size: 14px;
  }

  nav {
    display: grid;
    flex: 1;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: var(--between);
    padding-top: 4px;
  }

  nav p {
    padding-left: 10px;
    font-size: 11px;
    line-height: 20px;
  }

  a,
  button {
    position: relative;
    gap: 10px;
    height: var(--row);
    padding: 0 6px 0 10px;
    border-radius: var(--radius);
    color: var(--muted);
    font-weight: 500;
    text-decoration: none;
  }

  button {
    flex: none;
    margin: 4px 0;
    border: none;
    background: var(--surface);
    box-shadow: inset 0 0 0 1px var(--line);
    font-weight: 400;
    text-align: start;
    cursor: pointer;
  }

  button:hover,
  a:hover {
    background: var(--hover);
  }

  a[aria-current] {
    background: var(--pressed);
    color: var(--text);
  }

  footer {
    gap: 8px;
    padding: 12px 4px 0 8px;
  }

  .state::before {
    content: '';
    display: inline-block;
    width: 7px;
    height: 7px;
    margin: 0 6px 1px 0;
    border-radius: 50%;
    background: var(--ink);
  }

  /* Every screen stays in sight in the smallest window. */
  @media (height < 740px) {
    aside {
      --row: 25px;
      --between: 7px;
      padding-block: 8px;
    }

    header {
      height: 36px;
    }

    nav p {
      line-height: 17px;
    }

    footer {
      gap: 2px;
      padding-top: 6px;
    }
  }

  /* Narrower than the window can be, but a browser can: a rail of icons, still named for a screen reader. */
  @media (width < 860px) {
    .words {
      position: absolute;
      width: 1px;
      overflow: hidden;
      clip-path: inset(50%);
    }

    aside {
      --between: 10px;
    }

    footer {
      display: none;
    }
  }
</style>
