<!-- @component Opens an export, shows what it would replace, and only then imports it. -->
<script lang="ts">
  import { Action, api, Live, type Imported } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Notice from '#components/Notice.svelte';
  import PickOrType from '#components/PickOrType.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import { moment } from '#lib/format';
  import { describe } from './contents';

  const { onstaged, onclose }: { onstaged: (staged: Imported) => void; onclose: () => void } = $props();

  const found = new Live(api.exportFiles);
  const action = new Action();
  const known = $derived((found.value ?? []).map(({ file }) => file));
  const newest = $derived(known[0] ?? '');
  let file = $derived(newest);
  let passphrase = $state('');
  let plan = $state.raw<Imported>();

  async function next() {
    if (!plan) return (plan = await api.importData({ file, passphrase, dry_run: true }));
    onstaged(await api.importData({ file: plan.file, passphrase, replace: Boolean(plan.replaces) }));
    onclose();
  }
</script>

<Dialog title="Import an export" wide stoppable={!plan} oncancel={onclose} onsubmit={() => action.run(next)}>
  {#if plan}
    <dl>
      <dt class="muted">Exported</dt>
      <dd>{moment(plan.exported_at)}, by version {plan.exported_by}</dd>
      <dt class="muted">Holds</dt>
      <dd>{describe(plan.contents) || 'The settings alone'}</dd>
    </dl>
    {#if plan.replaces}
      <Notice tone="warn" title="This replaces what is here:">
        {describe(plan.replaces)}. Nothing is merged. It all moves to <code>{plan.backup}</code>.
      </Notice>
    {/if}
    {#each plan.notes as note (note)}<Notice tone="neutral"><Sentence text={note} /></Notice>{/each}
    <p class="muted small">Running calls get time to end, and then Sigil Console restarts by itself.</p>
  {:else}
    <PickOrType
      label="File"
      hint="Exports in your Downloads folder are listed. Give any other by its full path."
      {known}
      empty="~/Downloads/sigil.tar.age"
      other="Another file…"
      bind:value={file}
    />
    <TextField label="Passphrase" type="password" required bind:value={passphrase} />
  {/if}
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant={plan?.replaces ? 'danger' : 'primary'} submit busy={action.busy}>
      {!plan ? 'Continue' : plan.replaces ? 'Replace' : 'Import'}
    </Button>
  {/snippet}
</Dialog>

<style>
  dl {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 4px 16px;
  }
</style>
