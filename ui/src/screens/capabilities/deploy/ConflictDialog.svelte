<!-- @component What was deployed while the owner was editing, and the choice of what to keep. -->
<script lang="ts">
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Notice from '#components/Notice.svelte';
  import { rebase } from '../../../features/capabilities/rebase';
  import VersionDiff from '../../../features/capabilities/VersionDiff.svelte';
  import { headline, type EditSession, type Origin } from './session.svelte';

  interface Props {
    name: string;
    session: EditSession;
    newer: Origin;
    onclose: () => void;
  }

  const { name, session, newer, onclose }: Props = $props();

  const WORDS: Partial<Record<string, string>> = {
    execute: 'code',
    form: 'code',
    ttl: 'time to live',
    cpu_time: 'CPU time',
    memory_mb: 'memory',
    public: 'sharing',
  };
  const contested = $derived([
    ...new Set(
      rebase(session.origin.draft, session.draft, newer.draft).contested.map((part) => WORDS[part] ?? part),
    ),
  ]);

  function choose(choice: 'rebase' | 'revert') {
    session[choice]();
    onclose();
  }
</script>

<Dialog wide title={headline(session, newer)} oncancel={onclose} onsubmit={() => choose('rebase')}>
  <p class="muted">
    {#if session.hasNamesake}
      The one that you were editing is gone. This is the one that has its name now:
    {:else}
      You started from version {session.origin.version}. This has changed since:
    {/if}
  </p>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (The keyboard has to be able to scroll it.) -->
  <div role="group" aria-label="Their changes" tabindex="0">
    <VersionDiff {name} version={newer.version} base={session.hasNamesake ? 0 : session.origin.version} />
  </div>
  {#if contested.length > 0}
    <Notice tone="warn">
      You have both changed the {contested.join(', the ')}. Only one of the two can be kept.
    </Notice>
  {:else}
    <p>Your changes are to other fields, so both can be kept. Nothing is deployed until you press Deploy.</p>
  {/if}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button onclick={() => choose('revert')}>Discard mine</Button>
    <Button variant={contested.length > 0 ? 'danger' : 'primary'} submit>
      {contested.length > 0 ? 'Keep mine' : 'Keep both'}
    </Button>
  {/snippet}
</Dialog>

<style>
  div {
    max-height: 280px;
    padding-bottom: 8px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    outline-offset: -2px;
  }
</style>
