<!-- @component What changed between two texts, line by line. It runs from edge to edge, as a table does. -->
<script lang="ts">
  import { added, hunks } from '#lib/diff';
  import { count } from '#lib/format';
  import { revealed } from '#lib/revealed';
  import Button from './Button.svelte';
  import Empty from './Empty.svelte';

  const { label, before, after }: { label: string; before: string; after: string } = $props();

  /** Minified code is one line of any length. */
  const MAX_CHARACTERS = 2000;

  let whole = $state(false);
  const changes = $derived(hunks(before, after) ?? (whole ? [added(after)] : undefined));
  const isCut = (text: string) => !whole && text.length > MAX_CHARACTERS;
  const shown = (text: string) => revealed(isCut(text) ? text.slice(0, MAX_CHARACTERS) : text);
</script>

{#if !changes}
  <Empty title="Too different to compare" text="Thousands of lines have changed.">
    <Button onclick={() => (whole = true)}>Show all of the new text</Button>
  </Empty>
{:else if changes.length === 0}
  <Empty title="No differences" />
{:else}
  <table class="mono" aria-label={label}>
    <thead class="visually-hidden">
      <tr><th>Line before</th><th>Line after</th><th>Change</th><th>Text</th></tr>
    </thead>
    {#each changes as lines, index (index)}
      <tbody>
        {#each lines as line, index (index)}
          {const tone = $derived(!line.before ? 'good' : !line.after ? 'bad' : undefined)}
          <tr data-tone={tone}>
            <td class="number">{line.before}</td>
            <td class="number">{line.after}</td>
            <td class="sign">{tone === 'good' ? '+' : tone === 'bad' ? '−' : ''}</td>
            <td class="text">
              {shown(line.text)}{#if isCut(line.text)}<Button small onclick={() => (whole = true)}>
                  Show {count(line.text.length - MAX_CHARACTERS)} more characters
                </Button>{/if}
            </td>
          </tr>
        {/each}
      </tbody>
    {/each}
  </table>
{/if}

<style>
  table {
    flex: none;
    width: 100%;
    border-spacing: 0;
    line-height: 20px;
  }

  td {
    padding: 0;
    vertical-align: top;
  }

  tbody + tbody tr:first-child td {
    border-top: 8px solid var(--pressed);
  }

  [data-tone] {
    background: var(--tint);
  }

  .number,
  .sign {
    color: var(--ink, var(--muted));
    -webkit-user-select: none;
    user-select: none;
  }

  .number {
    min-width: 34px;
    padding-left: 6px;
    font-size: 11px;
    text-align: end;
  }

  .sign {
    min-width: 26px;
    text-align: center;
  }

  .text {
    width: 100%;
    padding-right: 14px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
