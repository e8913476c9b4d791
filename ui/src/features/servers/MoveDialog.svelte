<!-- @component Shows what importing one client's servers would change, or undoing that, and then does it. -->
<script lang="ts">
  import { Action, api, desktop, Live, type ClientServers } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { plural } from '#lib/format';
  import { toasts } from '#lib/toasts.svelte';
  import Patch from '../clients/Patch.svelte';
  import Fate from './Fate.svelte';
  import InTerminal from './InTerminal.svelte';
  import { importCommand } from './terminal';

  interface Props {
    source: ClientServers;
    undo: boolean;
    onback: () => void;
    onclose: () => void;
  }

  const { source, undo, onback, onclose }: Props = $props();

  let unticked = $state.raw<string[]>([]);
  const only = $derived(source.entries.filter((entry) => !unticked.includes(entry)));
  const planned = new Live(async () => {
    const asked = only;
    return {
      asked,
      plan: await (undo ? api.undoImportPlan(source.client) : api.importPlan(source.client, asked)),
    };
  }, [api.importPlan, api.undoImportPlan]);
  const plan = $derived(planned.failure ? undefined : planned.value?.plan);
  const moving = $derived(plan?.items.filter(({ action }) => action !== 'left') ?? []);
  const ready = $derived(moving.length > 0 && planned.value?.asked === only);

  const action = new Action();
  const failure = $derived(planned.failure ?? action.failure);
  const needsTerminal = $derived(!desktop && moving.some((item) => item.sets_command));
  const command = $derived(
    importCommand(
      source.client,
      moving.map(({ entry }) => entry),
    ),
  );

  function tick(entry: string, on: boolean) {
    action.failure = undefined;
    unticked = on ? unticked.filter((other) => other !== entry) : [...unticked, entry];
  }

  async function move() {
    if (!plan || !ready || needsTerminal) return;
    const [{ client, title }, { revision }, servers] = [source, plan, plural(moving.length, 'server')];
    const done = undo ? `Put ${servers} back in ${title}.` : `Imported ${servers} from ${title}.`;
    await (undo ? api.undoImport(client, revision) : api.importServers(client, only, revision));
    toasts.success(`${done} Restart ${title} now.`);
    onclose();
  }
</script>

<Dialog
  title={undo ? `Undo the import from ${source.title}` : `Import from ${source.title}`}
  wide
  oncancel={onclose}
  onsubmit={() => action.run(move)}
>
  <ul aria-label="Entries">
    {#if undo}
      {#each plan?.items ?? [] as change, index (index)}
        <Fate {change}><strong>{change.entry}</strong></Fate>
      {/each}
    {:else}
      {#each source.entries as entry (entry)}
        <Fate change={plan?.items.find((item) => item.entry === entry)}>
          <Checkbox label={entry} bind:checked={() => !unticked.includes(entry), (on) => tick(entry, on)} />
        </Fate>
      {/each}
    {/if}
  </ul>
  {#if needsTerminal}
    <InTerminal {command}>
      Run this in a terminal, or use the desktop app.
      {#if !moving.every((item) => item.sets_command)}To import the rest here, untick those that have a
        command.{/if}
    </InTerminal>
  {/if}
  {#each plan?.notes ?? [] as note, index (index)}<p class="small"><Sentence text={note} /></p>{/each}
  {#if plan?.file}
    <Patch file={plan.file.file} diff={plan.file.diff} />
    <p class="muted small">Values are shown as “…”.</p>
  {/if}
  <FailureNotice {failure} />
  {#snippet actions()}
    <Button onclick={onback}>Back</Button>
    {#if needsTerminal}
      <Button onclick={onclose}>Close</Button>
    {:else}
      <Button variant="primary" submit disabled={!ready} busy={action.busy}>
        {undo ? 'Put back' : 'Import'}
      </Button>
    {/if}
  {/snippet}
</Dialog>
