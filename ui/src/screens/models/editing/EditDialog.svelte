<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { Action, api, type UpstreamView } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import TextField from '#components/TextField.svelte';
  import { toasts } from '#lib/toasts.svelte';
  import ApiField from './ApiField.svelte';
  import { changeFor, otherServer, spokenBy, type Edit } from './change';
  import ModelField from './ModelField.svelte';
  import { Tester } from './tester.svelte';
  import TestReport from './TestReport.svelte';

  interface Props {
    upstream: UpstreamView;
    onclose: () => void;
  }

  const { upstream, onclose }: Props = $props();

  const edit = $state<Edit>(
    untrack(() => ({
      url: upstream.url,
      apis: spokenBy(upstream),
      model: upstream.model ?? '',
      key: '',
      dropKey: false,
    })),
  );
  const moving = $derived(otherServer(upstream, edit.url));
  const keyMoves = $derived(!!moving && !!upstream.key && !edit.key.trim() && !edit.dropKey);
  /** The server that the owner has agreed to give the present key to. */
  let trusted = $state<string>();
  const needsLeave = $derived(keyMoves && trusted !== moving);
  const action = new Action();

  // The list of models does not depend on the one that is chosen from it.
  const tester = new Tester(
    () => changeFor(upstream, { ...edit, model: upstream.model ?? '' }),
    (change) => api.testChange(upstream.name, change),
  );
  let listed = $state.raw<string[]>();
  onMount(() => void tester.run().then(() => (listed = tester.test?.models)));

  async function save() {
    await api.changeUpstream(upstream.name, changeFor(upstream, edit));
    toasts.success(`Saved ${upstream.name}.`);
    onclose();
  }
</script>

<Dialog title="Edit {upstream.name}" wide oncancel={onclose} onsubmit={() => action.run(save)}>
  <TextField label="URL" inputmode="url" mono required bind:value={edit.url} />
  <ApiField bind:apis={edit.apis} />
  <ModelField
    hosted={upstream.hosted}
    found={tester.test?.models ?? (moving ? undefined : listed)}
    bind:value={edit.model}
  />
  <TextField
    label={upstream.key ? 'New key' : 'Key'}
    placeholder={upstream.key ? 'Leave empty to keep the present one' : 'Optional'}
    hint="It is stored encrypted, and never shown again."
    type="password"
    disabled={edit.dropKey}
    bind:value={edit.key}
  />
  {#if upstream.key}
    <Checkbox label="Remove the key" hint="Calls are sent without one." bind:checked={edit.dropKey} />
    {#if keyMoves}
      <Checkbox
        label="Send the present key to {moving}"
        hint="That is another server. Agree, give a new key or remove it before you test or save."
        bind:checked={() => trusted === moving, (agreed) => (trusted = agreed ? moving : undefined)}
      />
    {/if}
  {/if}
  <TestReport {tester} idle="A test asks for its list of models with these changes, and saves nothing." />
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button busy={tester.busy} disabled={needsLeave} onclick={() => tester.run()}>Test</Button>
    <span class="grow"></span>
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit busy={action.busy} disabled={needsLeave}>Save</Button>
  {/snippet}
</Dialog>
