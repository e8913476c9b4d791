<!-- @component The YAML, checked by the runtime as it is typed. -->
<script lang="ts">
  import { api, type ConfigProblem, type ConfigView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { Live } from '#lib/live.svelte';
  import { Settled } from '#lib/settled.svelte';
  import { draft } from './draft.svelte';
  import { describe } from './problem';

  const { file }: { file: ConfigView } = $props();

  const typed = new Settled(() => draft.text, 250);
  const verdict = new Live(() => api.checkConfig(typed.value), []);

  const problem: ConfigProblem | null | undefined = $derived(
    draft.edited ? verdict.value?.problem : file.problem,
  );
  const mark = $derived(problem?.line ? { line: problem.line, message: problem.message } : undefined);

  let editor = $state<{ reveal: () => void }>();
  export const reveal = () => editor?.reveal();
</script>

<Card title="config.yaml" note={file.path} flush fill>
  {#snippet actions()}
    <CopyButton text={file.path} what="the file’s path" />
    {#if draft.edited && verdict.failure}
      <Badge tone="warn">Not checked</Badge>
    {:else}
      <Badge tone={problem ? 'bad' : 'good'}>{problem ? 'Invalid' : 'Valid'}</Badge>
    {/if}
  {/snippet}
  <CodeEditor
    label="Configuration"
    language="yaml"
    problem={mark}
    bind:value={draft.text}
    bind:this={editor}
  />
  {#if problem}
    <Notice banner tone="bad">
      <Sentence text={describe(problem)} />
      {#if !draft.edited}The last good settings are in force.{/if}
    </Notice>
  {/if}
</Card>
