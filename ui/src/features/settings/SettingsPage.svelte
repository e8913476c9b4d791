<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Page from '#components/Page.svelte';
  import Split from '#components/Split.svelte';
  import { Action } from '#lib/action.svelte';
  import { MOD, shortcut } from '#lib/keys';
  import { Live } from '#lib/live.svelte';
  import { toasts } from '#lib/toasts.svelte';
  import ConfigEditor from './ConfigEditor.svelte';
  import { draft } from './draft.svelte';
  import InForce from './InForce.svelte';

  const config = new Live(api.config, ['config']);
  const saving = new Action();
  let editor = $state<{ reveal: () => void }>();

  // Runs again when an edit is undone, so that the draft then catches up with the file.
  const edited = $derived(draft.edited);
  $effect.pre(() => {
    const [file] = [config.value, edited];
    if (file) untrack(() => draft.see(file));
  });

  async function save() {
    if (!draft.edited || draft.conflicts) return;
    await saving.run(async () => {
      const file = await api.saveConfig(draft.text, draft.revision);
      draft.saved(file);
      config.set(file);
      toasts.say('Saved, and in force.');
    });
    if (saving.failure?.code === 'invalid_config') editor?.reveal();
    // A refusal as outdated shows as the conflict, once the newer file has been read.
    if (saving.failure && saving.failure.code !== 'outdated')
      toasts.fail(`Not saved. ${saving.failure.message}`);
  }

  function overwrite() {
    draft.overrule();
    return save();
  }
</script>

<svelte:window onkeydowncapture={shortcut('s', save)} />

<Page title="Settings">
  {#snippet actions()}
    {#if draft.edited && !draft.conflicts}
      <span class="muted small">Unsaved changes</span>
      <Button onclick={() => draft.discard()}>Discard</Button>
    {/if}
    <Button
      variant="primary"
      title="{MOD}+S"
      disabled={!draft.edited || draft.conflicts}
      busy={saving.busy}
      onclick={save}
    >
      Save
    </Button>
  {/snippet}

  <Loaded live={config} what="the configuration">
    {#snippet children(file)}
      {#if draft.conflicts}
        <Notice tone="warn" title="The file has changed since you began editing.">
          The newer one is beside yours.
          {#snippet actions()}
            <Button small onclick={() => draft.discard()}>Use the newer file</Button>
            <Button small onclick={overwrite}>Replace it with mine</Button>
          {/snippet}
        </Notice>
      {/if}
      <Split even={draft.conflicts}>
        <ConfigEditor {file} bind:this={editor} />
        {#snippet side()}
          {#if draft.conflicts}
            <Card title="The newer file" flush fill>
              <CodeEditor label="The newer file" language="yaml" readonly value={file.text} />
            </Card>
          {:else}
            <InForce settings={file.effective} />
          {/if}
        {/snippet}
      </Split>
    {/snippet}
  </Loaded>
</Page>
