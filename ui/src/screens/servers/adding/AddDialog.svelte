<!-- @component Adds what is pasted, once the runtime has said what it makes of it. -->
<script lang="ts">
  import { Action, api, desktop, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Field from '#components/Field.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import { Debounced } from '#lib/debounced.svelte';
  import { navigate, to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import Fate from '../../../features/servers/Fate.svelte';
  import InTerminal from '../../../features/servers/InTerminal.svelte';
  import { EVERY_AGENT } from '../../../features/servers/labels';
  import { addCommand } from '../../../features/servers/terminal';
  import AgentChoice from '../shared/AgentChoice.svelte';

  const { onclose }: { onclose: () => void } = $props();

  let entry = $state('');
  let name = $state('');
  let agents = $state.raw([EVERY_AGENT]);
  const request = $derived({ entry: entry.trim(), name: name.trim() || undefined, settings: { agents } });
  const settled = new Debounced(() => request, 250);

  const action = new Action();
  const planned = new Live(async () => {
    const asked = settled.value;
    action.failure = undefined;
    return { asked, plan: asked.entry ? await api.additionPlan(asked) : undefined };
  }, [api.additionPlan]);
  const plan = $derived(planned.failure ? undefined : planned.value?.plan);
  const names = $derived([...new Set(plan?.items.flatMap((item) => item.name ?? []))]);
  const ready = $derived(names.length > 0 && planned.value?.asked === request);
  const failure = $derived(planned.failure ?? action.failure);
  const needsTerminal = $derived(!desktop && !!plan?.items.some((item) => item.sets_command));

  async function add() {
    if (!ready || needsTerminal) return;
    const { items } = await api.addServers(request);
    const added = [...new Set(items.flatMap((item) => item.name ?? []))];
    toasts.success(`Added ${added.join(', ')}.`);
    onclose();
    if (added.length === 1 && added[0]) navigate(to.server(added[0]));
  }
</script>

<Dialog title="Add a server" wide oncancel={onclose} onsubmit={() => action.run(add)}>
  {#if !desktop}
    <p class="muted">
      A browser can add a server by its URL. For one that runs a program, you get a command to run in a
      terminal.
    </p>
  {/if}
  <Field
    label="Command, URL or entry"
    hint="You can paste an mcpServers entry whole. Its keys are stored as secrets."
  >
    {#snippet children(control)}
      <textarea
        class="mono"
        rows={entry.includes('\n') ? 6 : 2}
        placeholder="npx -y @modelcontextprotocol/server-memory"
        autocomplete="off"
        autocapitalize="off"
        spellcheck="false"
        required
        aria-invalid={failure?.field === 'entry'}
        {...control}
        bind:value={entry}></textarea>
    {/snippet}
  </Field>
  <div class="pair">
    <TextField
      label="Name"
      hint="It is optional, and begins its tools’ names."
      placeholder={names.length === 1 ? names[0] : undefined}
      aria-invalid={failure?.field === 'name'}
      bind:value={name}
    />
    <AgentChoice bind:agents />
  </div>
  {#if plan}
    <ul aria-label="What will be added">
      {#each plan.items as change, index (index)}
        <Fate {change}><strong>{change.entry}</strong></Fate>
      {/each}
    </ul>
    {#each plan.notes as note, index (index)}<p class="small"><Sentence text={note} /></p>{/each}
  {/if}
  {#if needsTerminal}
    <InTerminal command={addCommand(request.name, agents)}>
      Run this in a terminal and paste the same text there, or use the desktop app.
    </InTerminal>
  {/if}
  {#if request.entry}<FailureNotice {failure} />{/if}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    {#if !needsTerminal}<Button variant="primary" submit disabled={!ready} busy={action.busy}>
        Add
      </Button>{/if}
  {/snippet}
</Dialog>

<style>
  .pair {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    align-items: start;
    gap: 16px;
  }
</style>
