<script lang="ts">
  import { onDestroy, untrack } from 'svelte';
  import { Action, api, type PresetView, type Upstreams } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import PickOrType from '#components/PickOrType.svelte';
  import TextField from '#components/TextField.svelte';
  import { addUpstream } from '../../../features/models/add';
  import { globOf } from '../../../features/models/labels';
  import ApiField from './ApiField.svelte';
  import { connectionOf, draftOf, requestOf, withPreset } from './draft';
  import ModelField from './ModelField.svelte';
  import PresetChoice from './PresetChoice.svelte';
  import { Tester } from './tester.svelte';
  import TestReport from './TestReport.svelte';

  interface Props {
    all: Upstreams;
    presets: PresetView[];
    /** The one that is chosen at first. */
    first: PresetView;
    onclose: () => void;
  }

  const { all, presets, first, onclose }: Props = $props();

  const taken = $derived(all.items.map(({ name }) => name));
  const usual = $derived(all.routes.find((route) => globOf(route) === '*')?.pool);
  let draft = $state(untrack(() => draftOf(first, taken)));

  const tester = new Tester(() => connectionOf(draft), api.testPreset);
  const hosted = $derived(draft.preset.hosted || !!tester.test?.hosted);
  const action = new Action();
  let cancelled = false;
  onDestroy(() => (cancelled = true));

  /**
   * Nothing is saved untested. After a test that failed, the owner may insist. One that the test
   * finds to be hosted waits too, since the owner has yet to see the question about standing in.
   */
  async function add() {
    const seen = tester.test;
    const wasHosted = hosted;
    if (!seen) await tester.run();
    if (cancelled || hosted !== wasHosted || !(seen ?? tester.test?.ok)) return;
    await addUpstream(requestOf(draft));
    onclose();
  }
</script>

<Dialog
  title="Add an upstream"
  wide
  stoppable={tester.busy}
  oncancel={onclose}
  onsubmit={() => action.run(add)}
>
  <PresetChoice {presets} chosen={draft.preset} onchoose={(it) => (draft = withPreset(draft, it, taken))} />
  <div class="fields">
    <TextField
      label="URL"
      placeholder="https://api.example.com/v1"
      inputmode="url"
      mono
      required
      bind:value={draft.url}
    />
    <TextField label="Name" required maxlength={40} bind:value={draft.name} />
    <TextField
      label="Key"
      placeholder="{draft.preset.needs_key ? 'Stored' : 'Optional. Stored'} encrypted, and never shown again"
      type="password"
      required={draft.preset.needs_key}
      bind:value={draft.key}
    />
    <ApiField bind:apis={draft.apis} />
  </div>
  <TestReport {tester} idle="A test asks for its list of models, and uses no tokens." />
  <div class="fields">
    <ModelField {hosted} found={tester.test?.models} bind:value={draft.model} />
    {#if all.pools.length > 0}
      <PickOrType
        label="Pool"
        hint="It joins as the last choice."
        known={all.pools.map(({ name }) => name).filter((name) => name !== usual)}
        empty={usual ?? 'The default'}
        other="A new pool…"
        bind:value={draft.pool}
      />
    {/if}
  </div>
  <FailureNotice failure={action.failure} />

  {#snippet actions()}
    <Button disabled={!draft.url.trim()} busy={tester.busy} onclick={() => tester.run()}>Test</Button>
    <span class="grow"></span>
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit busy={action.busy}>
      {tester.test ? (tester.test.ok ? 'Add' : 'Add anyway') : 'Test and add'}
    </Button>
  {/snippet}
</Dialog>

<style>
  .fields {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 35%;
    gap: 12px;
  }
</style>
