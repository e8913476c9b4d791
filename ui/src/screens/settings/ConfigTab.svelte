<!-- @component The form and the YAML, as two views of one draft. -->
<script lang="ts">
  import { tick, untrack, type Snippet } from 'svelte';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Page from '#components/Page.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import Segmented from '#components/Segmented.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { MOD, shortcut } from '#lib/keys';
  import { query, replaceUrl, to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import { movingThePort } from '../../features/port/moving';
  import ConfigEditor from './ConfigEditor.svelte';
  import { draft } from './draft.svelte';
  import { Form } from './form.svelte';
  import NotInForce from './NotInForce.svelte';
  import { describe } from './problem';
  import ReviewDialog from './ReviewDialog.svelte';
  import SettingsForm from './SettingsForm.svelte';

  const { tabs }: { tabs: Snippet } = $props();

  /** Narrower than this, the two views take turns. */
  const SIDE_BY_SIDE_WIDTH = 880;

  const config = new Live(api.config);
  const schema = new Live(api.configSchema);

  // Runs again when an edit is undone, so that the draft then catches up with the file.
  const edited = $derived(draft.edited);
  $effect.pre(() => {
    const [file] = [config.value, edited];
    if (file) untrack(() => draft.see(file));
  });
  const form = new Form(draft);
  const problem = $derived(draft.edited ? form.preview?.problem : config.value?.problem);

  let width = $state(0);
  let chosen = $state<'form' | 'yaml'>('form');
  const view = $derived(width >= SIDE_BY_SIDE_WIDTH ? 'both' : chosen);
  let editor = $state<ConfigEditor>();
  let reviewing = $state(false);
  /** The text that a save was last refused for. */
  let refused = $state<string>();

  async function edit(line: number) {
    chosen = 'yaml';
    await tick();
    editor?.goTo(line);
  }

  async function review() {
    await form.settle();
    if (!draft.edited) return;
    if (problem) refused = draft.text;
    else reviewing = true;
  }

  async function save() {
    if (draft.conflicts) draft.overrule();
    const write = () => api.saveConfig(draft.text, draft.revision);
    const file = await (form.preview?.moves_to ? movingThePort(write) : write());
    draft.saved(file);
    config.set(file);
    form.forget();
    void form.settle();
    // What is not in force has a notice of its own.
    if (file.not_in_force.length === 0) toasts.success('Saved, and in force.');
  }

  function discard() {
    draft.discard();
    form.forget();
  }

  function keepBoth() {
    draft.keepBoth();
    form.forget();
  }

  function search(q: string) {
    chosen = 'form';
    replaceUrl(to.setting(q));
  }
</script>

<svelte:window onkeydowncapture={shortcut('s', review)} />

<Page title="Settings" {tabs}>
  {#snippet actions()}
    <SearchBox label="Search the settings" bind:value={() => query().q ?? '', search} />
    {#if view !== 'both' && !draft.conflicts}
      <Segmented
        label="View"
        options={[
          { value: 'form', label: 'Form' },
          { value: 'yaml', label: 'YAML' },
        ]}
        bind:value={chosen}
      />
    {/if}
    <Button disabled={!draft.edited || draft.conflicts} onclick={discard}>Discard</Button>
    <Button variant="primary" title="{MOD}+S" disabled={!draft.edited || draft.conflicts} onclick={review}>
      Save…
    </Button>
  {/snippet}

  <div class="frame stack" bind:clientWidth={width}>
    <Loaded live={config} what="the configuration">
      {#snippet children(file)}
        {#if draft.conflicts}
          <Notice tone="warn" title="The file has changed since you began editing.">
            The newer one is beside yours.
            {#snippet actions()}
              {#if draft.merged !== undefined}
                <Button small variant="primary" onclick={keepBoth}>Keep both</Button>
              {/if}
              <Button small onclick={discard}>Use the newer file</Button>
              <Button small onclick={review}>Replace it with mine…</Button>
            {/snippet}
          </Notice>
        {/if}
        <div class="panes">
          <div class="stack" hidden={draft.conflicts || view === 'yaml'}>
            <SettingsForm
              {form}
              {schema}
              search={query().q ?? ''}
              onedit={edit}
              onvisit={(line) => editor?.show(line)}
            />
          </div>
          <div class="stack" hidden={!draft.conflicts && view === 'form'}>
            <ConfigEditor {file} {problem} isChecked={!form.failure} bind:this={editor} />
          </div>
          {#if draft.conflicts}
            <div class="stack">
              <Card title="The newer file" flush fill>
                <CodeEditor label="The newer file" language="yaml" readonly value={file.text} />
              </Card>
            </div>
          {/if}
        </div>
        <!-- Below the panes, so that its coming moves nothing that is being typed in. -->
        {#if form.failure?.code}
          <FailureNotice failure={form.failure} />
        {:else if problem}
          {const { line } = $derived(problem)}
          <Notice tone="bad" title={refused === draft.text ? 'Not saved.' : undefined}>
            <Sentence text={describe(problem)} />
            {#if !draft.edited}The last good settings are in force.{/if}
            {#snippet actions()}
              {#if line}<Button small onclick={() => edit(line)}>Go to the line</Button>{/if}
            {/snippet}
          </Notice>
        {/if}
        <NotInForce settings={file.not_in_force} />
        {#if reviewing}
          <ReviewDialog
            before={file.text}
            after={draft.text}
            slots={form.preview?.slots}
            movesTo={form.preview?.moves_to}
            {save}
            onclose={() => (reviewing = false)}
          />
        {/if}
      {/snippet}
    </Loaded>
  </div>
</Page>

<style>
  .frame {
    flex: 1 1 0;
    min-height: 260px;
  }

  .panes {
    display: flex;
    flex: 1 1 0;
    gap: var(--gap);
    min-height: 0;
  }

  .panes > div {
    flex: 1 1 0;
  }

  [hidden] {
    display: none;
  }
</style>
