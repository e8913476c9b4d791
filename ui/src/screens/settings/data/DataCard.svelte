<script lang="ts">
  import { api, Live, type Imported } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import { describe } from './contents';
  import ExportDialog from './ExportDialog.svelte';
  import ImportDialog from './ImportDialog.svelte';

  const data = new Live(api.data);
  /** The file to suggest, while the dialog is open. */
  let exporting = $state<string>();
  let importing = $state(false);
  let staged = $state.raw<Imported>();
</script>

<Card title="Your data" note="Move it all to another machine, in one encrypted file">
  {#snippet actions()}
    <Button small onclick={() => (importing = true)}>Import</Button>
    <Button small disabled={!data.value} onclick={() => (exporting = data.value?.suggested_file)}>
      Export
    </Button>
  {/snippet}
  <Loaded live={data} what="what is stored">
    {#snippet children({ home, contents, last_export, last_import })}
      {#if staged && staged.backup !== last_import?.backup}
        <Notice tone="neutral">Sigil Console is restarting on the imported data.</Notice>
      {:else if staged}
        <Notice tone="neutral" title="Imported.">
          Connect this machine’s clients to it.
          {#snippet actions()}<Button small href={to.agents}>Connect a client</Button>{/snippet}
        </Notice>
      {/if}
      <dl>
        <dt class="muted">Kept in</dt>
        <dd><code>{home}</code></dd>
        <dt class="muted">Holds</dt>
        <dd>{describe(contents) || 'Nothing yet'}</dd>
        <dt class="muted">Last export</dt>
        <dd>
          {#if last_export}<Time at={last_export.at} />, to <code>{last_export.file}</code>{:else}Never{/if}
        </dd>
        {#if last_import}
          <dt class="muted">Last import</dt>
          <dd><Time at={last_import.at} />, from <code>{last_import.file}</code></dd>
          {#if last_import.replaces}
            <dt class="muted">Earlier data</dt>
            <dd><code>{last_import.backup}</code></dd>
          {/if}
        {/if}
      </dl>
    {/snippet}
  </Loaded>
</Card>

{#if exporting}<ExportDialog suggested={exporting} onclose={() => (exporting = undefined)} />{/if}
{#if importing}<ImportDialog onstaged={(it) => (staged = it)} onclose={() => (importing = false)} />{/if}

<style>
  dl {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    align-items: baseline;
    gap: 6px 16px;
    overflow-wrap: anywhere;
  }
</style>
