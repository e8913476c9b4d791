<script lang="ts">
  import { onDestroy, tick } from 'svelte';
  import { report, useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Notice from '#components/Notice.svelte';
  import Page from '#components/Page.svelte';
  import Split from '#components/Split.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { plural } from '#lib/format';
  import { MOD, shortcut } from '#lib/keys';
  import { navigate, to } from '#lib/router';
  import { announce } from '../../../features/capabilities/actions';
  import DeployProgress from '../../../features/capabilities/DeployProgress.svelte';
  import { OWNER } from '../../../features/capabilities/names';
  import { progressOf } from '../../../features/capabilities/progress';
  import ConflictDialog from './ConflictDialog.svelte';
  import DeployFields from './DeployFields.svelte';
  import { chooseFile } from './open';
  import { headline, type EditSession } from './session.svelte';
  import SourceEditor from './SourceEditor.svelte';

  interface Props {
    session: EditSession;
    /** The full name of the capability that is being edited. */
    editing?: string;
    /** Its latest version waits for a grant. */
    waits?: boolean;
    /** All that is in the editor has been deployed. */
    ondeployed?: () => void;
  }

  const { session, editing, waits, ondeployed }: Props = $props();
  const { action, sent } = $derived(session);
  const status = useStatus();
  const progress = $derived(action.busy && sent && progressOf(sent, status.value?.deploys ?? []));
  let source = $state<{ reveal: () => void }>();

  const conflict = $derived(action.busy ? undefined : session.conflict);
  let comparing = $state(false);

  let isOpen = true;
  onDestroy(() => (isOpen = false));

  async function deploy() {
    // The runtime goes by the version alone, and a namesake may have the same one.
    comparing = !!conflict;
    if (comparing) return;
    // The owner may have left this page by the time of the answer, and its props go with it.
    const [started, finish] = [session, ondeployed];
    const deployed = await started.deploy();
    if (deployed) {
      announce(deployed);
      if (!started.isAsSent) return;
      if (isOpen) navigate(to.capability(deployed.capability));
      finish?.();
    } else if (started.action.failure) {
      if (isOpen) await revealFailure();
      else report(started.action.failure);
    }
  }

  async function revealFailure() {
    comparing = action.failure?.code === 'outdated' && session.latest !== 'gone';
    await tick();
    source?.reveal();
    document.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }

  async function discard() {
    const question = {
      title: 'Discard your changes?',
      consequence: 'They have not been deployed.',
      verb: 'Discard',
    };
    if (await confirm(question)) session.revert();
  }
</script>

<svelte:window onkeydowncapture={shortcut('Enter', deploy)} />

<Page
  title={editing ? 'Edit' : 'New capability'}
  parent={editing
    ? { label: editing, href: to.capability(editing) }
    : { label: 'Capabilities', href: to.capabilities }}
>
  {#snippet actions()}
    <Button variant="quiet" title="Or drop a file on the window" onclick={chooseFile}>Open a file…</Button>
    {#if session.edited}
      <Button disabled={action.busy} onclick={discard}>Discard</Button>
    {:else if !editing}
      <Button variant="quiet" href={to.examples}>Start from an example</Button>
    {/if}
    <Button variant="primary" title="{MOD}+Enter" busy={action.busy} onclick={deploy}>Deploy</Button>
  {/snippet}

  {#if conflict}
    <Notice tone="warn" title="{headline(session, conflict)}.">
      Nothing is deployed over it until you have chosen what to keep.
      {#snippet actions()}<Button small onclick={() => (comparing = true)}>Compare…</Button>{/snippet}
    </Notice>
  {:else if session.latest === 'gone'}
    <Notice tone="warn" title="It has been removed, or has expired.">
      Its text is still here, and Deploy makes it again, under this name or another.
    </Notice>
  {:else if waits}
    <Notice tone="neutral">
      This is version {session.origin.version}, which waits for your approval and does not serve yet.
    </Notice>
  {/if}
  {#if !session.fits()}
    <Notice tone="warn" title="This is too large to be stored.">
      Deploy it before you reload or close the window, or it is lost.
    </Notice>
  {/if}
  {#if !conflict}<FailureNotice title="Not deployed." failure={action.failure} />{/if}
  {#if progress}<DeployProgress {progress} />{/if}
  {#if session.draft.agent === OWNER && session.draft.folders.length > 0}
    <Notice tone="neutral">
      Your own capabilities need no approval, so deploying gives it {plural(
        session.draft.folders.length,
        'folder',
      )}.
    </Notice>
  {/if}
  <Split>
    <SourceEditor bind:draft={session.draft} {sent} failure={action.failure} bind:this={source} />
    {#snippet side()}
      <DeployFields
        bind:draft={session.draft}
        named={!!editing && session.latest !== 'gone'}
        invalidField={action.failure?.field}
      />
    {/snippet}
  </Split>
</Page>

{#if comparing && conflict && editing}
  <ConflictDialog name={editing} {session} newer={conflict} onclose={() => (comparing = false)} />
{/if}
