<!-- @component Changes a capability's description and tags, and leaves the rest as it is. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { Action, type CapabilityDetail } from '#api';
  import Button from '#components/Button.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Field from '#components/Field.svelte';
  import TextField from '#components/TextField.svelte';
  import { markFocus } from '#lib/focus';
  import { amend } from '../../../features/capabilities/actions';
  import { tagsIn, tagsText } from '../../../features/capabilities/tags';
  import { labelsOf } from './labels';

  const { capability, onclose }: { capability: CapabilityDetail; onclose: () => void } = $props();

  const typed = untrack(() => labelsOf(capability));
  const action = new Action();

  function save(event: SubmitEvent) {
    event.preventDefault();
    void action.run(async () => {
      const { description, tags } = typed.value;
      if (typed.edited)
        await amend(capability, {
          description: description?.trim(),
          tags: tags === undefined ? undefined : tagsIn(tags),
        });
      close();
    });
  }

  function close() {
    typed.reset();
    onclose();
  }

  function borrowFocus(field: HTMLElement) {
    const restoreFocus = markFocus();
    field.focus();
    return restoreFocus;
  }
</script>

<form class="stack" aria-label="Description and tags" onsubmit={save}>
  <Field label="Description" hint="Agents find it by these words.">
    {#snippet children(control)}
      <textarea
        {...control}
        rows="3"
        bind:value={
          () => typed.value.description ?? capability.description, (text) => (typed.value.description = text)
        }
        {@attach borrowFocus}></textarea>
    {/snippet}
  </Field>
  <TextField
    label="Tags"
    placeholder="text, search"
    bind:value={() => typed.value.tags ?? tagsText(capability.tags), (text) => (typed.value.tags = text)}
  />
  <FailureNotice failure={action.failure} />
  <div class="row">
    <Button small variant="primary" submit busy={action.busy}>Save</Button>
    <Button small disabled={action.busy} onclick={close}>Cancel</Button>
  </div>
</form>

<style>
  form {
    margin: 0 -14px;
    padding: 0 14px 14px;
    border-bottom: 1px solid var(--line);
  }
</style>
