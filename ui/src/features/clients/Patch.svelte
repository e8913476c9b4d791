<!-- @component A unified diff of one file. -->
<script lang="ts">
  const { file, diff }: { file: string; diff: string } = $props();

  const lines = $derived(diff.trimEnd().split('\n').slice(1));
  const tones: Record<string, string | undefined> = { '+': 'good', '-': 'bad' };
</script>

<figure>
  <figcaption class="mono muted">{file}</figcaption>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="lines mono" role="group" aria-label="The change" tabindex="0">
    {#each lines as line, index (index)}
      {const sign = $derived(line.charAt(0))}
      <div class="line" data-tone={tones[sign]}>
        {#if sign === '@'}<span class="sign">⋮</span>{:else}
          <span class="sign">{sign}</span><span>{line.slice(1)}</span>
        {/if}
      </div>
    {:else}
      <p class="muted">This file stays as it is.</p>
    {/each}
  </div>
</figure>

<style>
  figure {
    flex: none;
    margin: 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  figcaption {
    padding: 5px 10px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }

  .lines {
    max-height: clamp(120px, 100vh - 350px, 300px);
    overflow-y: auto;
    line-height: 19px;
    outline-offset: -2px;
    tab-size: 2;
    white-space: pre-wrap;
  }

  .line {
    display: flex;
    padding-right: 10px;
    color: var(--muted);
  }

  [data-tone] {
    background: var(--tint);
    color: var(--text);
  }

  .sign {
    flex: none;
    width: 26px;
    color: var(--ink, var(--muted));
    text-align: center;
  }

  p {
    padding: 6px 10px;
    font-family: var(--sans);
  }
</style>
