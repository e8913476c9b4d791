<script lang="ts">
  import type { ConfigProblem, ConfigView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import { draft } from './draft.svelte';

  interface Props {
    file: ConfigView;
    problem: ConfigProblem | null | undefined;
    isChecked: boolean;
  }

  const { file, problem, isChecked }: Props = $props();
  const mark = $derived(problem?.line ? { line: problem.line, message: problem.message } : undefined);

  let editor = $state<CodeEditor>();
  export const goTo = (line: number) => editor?.goTo(line);
  export const show = (line: number) => editor?.scrollTo(line);
</script>

<Card title="config.yaml" note={file.path} flush fill>
  {#snippet actions()}
    <CopyButton text={file.path} what="the file’s path" />
    {#if problem}
      <Badge tone="bad">Invalid</Badge>
    {:else if !draft.edited && file.not_in_force.length > 0}
      <Badge tone="warn">Partly in force</Badge>
    {:else if !draft.edited}
      <Badge tone="good">In force</Badge>
    {:else}
      <Badge tone={isChecked ? 'accent' : 'warn'}>{isChecked ? 'Unsaved' : 'Not checked'}</Badge>
    {/if}
  {/snippet}
  <CodeEditor
    label="Configuration"
    language="yaml"
    problem={mark}
    bind:value={draft.text}
    bind:this={editor}
  />
</Card>
