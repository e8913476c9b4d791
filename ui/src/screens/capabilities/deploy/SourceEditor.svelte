<script lang="ts">
  import CircleHelp from '@lucide/svelte/icons/circle-help';
  import type { Failure } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import Segmented from '#components/Segmented.svelte';
  import type { Draft } from '../../../features/capabilities/draft';
  import { SIGNATURES } from '../../../features/capabilities/names';
  import HelpDialog from './HelpDialog.svelte';

  interface Props {
    draft: Draft;
    /** What the failure, and so its line number, is about. */
    sent: Draft | undefined;
    failure: Failure | undefined;
  }

  let { draft = $bindable(), sent, failure }: Props = $props();

  const SCHEMA_NOTES = {
    execute: 'Optional. Checks the input, and fills in defaults',
    code: 'Optional. Checks the JSON posted to its root',
  };

  let helping = $state(false);
  const problem = $derived(
    failure?.line && failure.field === draft.form && sent?.[draft.form] === draft[draft.form]
      ? { message: failure.message, line: failure.line, column: failure.column }
      : undefined,
  );

  let editor = $state<{ reveal: () => void }>();
  export const reveal = () => editor?.reveal();
</script>

<Card title="Code" note={SIGNATURES[draft.form]} flush fill>
  {#snippet actions()}
    <Segmented
      label="Form"
      options={[
        { value: 'execute', label: 'Function' },
        { value: 'code', label: 'Module' },
      ]}
      bind:value={draft.form}
    />
    <Button
      small
      variant="quiet"
      icon={CircleHelp}
      label="What code can use"
      onclick={() => (helping = true)}
    />
  {/snippet}
  <!-- Each form has its own editor, and so its own undo history. -->
  {#key draft.form}
    <CodeEditor
      label="Code"
      language="javascript"
      {problem}
      bind:value={draft[draft.form]}
      bind:this={editor}
    />
  {/key}
</Card>

<div class="stack">
  <Card title="Schema" note={SCHEMA_NOTES[draft.form]} flush fill>
    <CodeEditor
      label="Schema"
      language="json"
      placeholder={'A JSON Schema, as in {"type": "object", "required": ["name"]}'}
      bind:value={draft.schema}
    />
  </Card>
</div>

{#if helping}<HelpDialog onclose={() => (helping = false)} />{/if}

<style>
  div {
    flex: 0 0 max(160px, 34%);
  }
</style>
