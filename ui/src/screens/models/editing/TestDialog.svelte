<!-- @component Lists an upstream's models at once. Asking one of them may cost money, so that waits for a click. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { api } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import PickOrType from '#components/PickOrType.svelte';
  import { Tester } from './tester.svelte';
  import TestReport from './TestReport.svelte';

  interface Props {
    name: string;
    /** The model that every call to it gets. */
    fixed: string | null | undefined;
    onclose: () => void;
  }

  const { name, fixed, onclose }: Props = $props();

  let model = $state(untrack(() => fixed ?? ''));
  let known = $state.raw<string[]>([]);
  let asked: string | undefined;
  const tester = new Tester(
    () => name,
    () => api.testUpstream(name, asked),
  );

  async function run(of?: string) {
    asked = of;
    await tester.run();
    if (tester.test?.models.length) known = tester.test.models;
  }
  onMount(() => void run());
</script>

<Dialog
  title="Test of {name}"
  wide
  stoppable
  oncancel={onclose}
  onsubmit={() => tester.busy || run(model.trim() || undefined)}
>
  <TestReport {tester} />
  <PickOrType
    label="Model to ask"
    hint="It is asked for a few tokens, through each API. That may cost money."
    {known}
    empty="None: only list the models"
    other="Another name…"
    bind:value={model}
  />
  {#snippet actions()}
    <Button onclick={onclose}>Close</Button>
    <Button variant="primary" submit busy={tester.busy}>
      {model.trim() ? 'Ask the model' : 'Test again'}
    </Button>
  {/snippet}
</Dialog>
