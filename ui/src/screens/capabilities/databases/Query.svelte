<!-- @component The owner's own SQL, above what it gave. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { DatabaseName } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import Empty from '#components/Empty.svelte';
  import Notice from '#components/Notice.svelte';
  import { MOD, shortcut } from '#lib/keys';
  import { queryOf } from './place.svelte';
  import Result from './Result.svelte';

  const { database }: { database: DatabaseName } = $props();
  // The parent draws this afresh for another database.
  const query = untrack(() => queryOf(database));
  const run = () => query.run();
</script>

<svelte:window onkeydowncapture={shortcut('Enter', run)} />

<div class="stack">
  <Card title="SQL" note="Several statements are one transaction" flush fill>
    {#snippet actions()}
      <Button
        small
        variant="primary"
        title="{MOD}+Enter"
        disabled={!query.typed.value.sql.trim()}
        busy={query.action.busy}
        onclick={run}
      >
        Run
      </Button>
    {/snippet}
    <CodeEditor
      label="SQL"
      language="sql"
      placeholder="As in SELECT * FROM sqlite_master"
      bind:value={query.typed.value.sql}
    />
  </Card>
</div>

{#if query.result}
  {#key query.result}<Result result={query.result} />{/key}
{:else}
  <Card title="Result" flush fill>
    {#if query.action.failure}
      <Notice banner tone="bad">{query.action.failure.message}</Notice>
    {:else}
      <Empty title="No result yet" text="SQL that would change the database asks you first." />
    {/if}
  </Card>
{/if}

<style>
  div {
    flex: 0 0 max(160px, 28%);
  }
</style>
