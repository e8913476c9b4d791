<!-- @component Changes a capability's description and tags, and leaves the rest as it is. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { Action, type CapabilityDetail } from '#api';
  import Button from '#components/Button.svelte';
  import Field from '#components/Field.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import { amend } from '../../../features/capabilities/actions';
  import { listed } from '../../../features/capabilities/draft';

  const { capability, onclose }: { capability: CapabilityDetail; onclose: () => void } = $props();

  // Each call reads the capability again, which must not undo what is being typed.
  const typed = $state(
    untrack(() => ({ description: capability.description, tags: capability.tags.join(', ') })),
  );
  const action = new Action();

  function save(event: SubmitEvent) {
    event.preventDefault();
    void action.run(async () => {
      await amend(capability, { description: typed.description.trim(), tags: listed(typed.tags) });
      onclose();
    });
  }

  function borrowFocus(field: HTMLElement) {
    const opener = document.activeElement;
    field.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }
</script>

<form class="stack" aria-label="Description and tags" onsubmit={save}>
  <Field label="Description" hint="Agents find it by these words.">
    {#snippet children(control)}
      <textarea {...control} rows="3" bind:value={typed.description} {@attach borrowFocus}></textarea>
    {/snippet}
  </Field>
  <TextField label="Tags" placeholder="text, search" bind:value={typed.tags} />
  {#if action.failure}<Notice tone="bad"><Sentence text={action.failure.message} /></Notice>{/if}
  <div class="row">
    <Button small variant="primary" submit busy={action.busy}>Save</Button>
    <Button small onclick={onclose}>Cancel</Button>
  </div>
</form>

<style>
  form {
    margin: 0 -14px;
    padding: 0 14px 14px;
    border-bottom: 1px solid var(--line);
  }
</style>
