<script lang="ts">
  import { tick, untrack } from 'svelte';
  import { Action, desktop, useStatus, type SlotForecast } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Diff from '#components/Diff.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Notice from '#components/Notice.svelte';
  import { count, plural } from '#lib/format';

  interface Props {
    /** The file as it is on disk. */
    before: string;
    after: string;
    slots: SlotForecast | null | undefined;
    /** The address that the port would move to. */
    movesTo: string | null | undefined;
    save: () => Promise<void>;
    onclose: () => void;
  }

  const { before, after, slots, movesTo, save, onclose }: Props = $props();
  const action = new Action();
  const status = useStatus();

  // What the owner has read is no longer what a save would do.
  const reviewed = untrack(() => before);
  $effect(() => {
    if (before !== reviewed) onclose();
  });

  const leaving = $derived(slots?.slots == null ? 0 : (status.value?.used_slots ?? 0) - slots.slots);
  const focusOnSave = (diff: HTMLElement) =>
    void tick().then(() => diff.closest('form')?.querySelector<HTMLElement>('[type=submit]')?.focus());
  const submit = () => action.run(() => save().then(onclose));
</script>

<Dialog title="Save these changes?" wide oncancel={onclose} onsubmit={submit}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="diff" tabindex="0" {@attach focusOnSave}>
    <Diff label="Changes to config.yaml" {before} {after} />
  </div>
  {#if slots && status.value && slots.backend !== status.value.backend}
    <Notice tone="warn">
      This switches the backend to {slots.backend}. Backends shows first what a switch uploads, and what does
      not follow.
    </Notice>
  {:else if slots?.slots != null && leaving > 0}
    <Notice tone="warn">
      With {plural(slots.slots, 'slot')}, {count(leaving)} of the residents {leaving === 1 ? 'is' : 'are'} evicted.
      Their code is kept.
    </Notice>
  {/if}
  {#if movesTo}
    <Notice tone="warn" title="The port moves to {movesTo}.">
      Whatever has the old address, such as a client’s base URL, needs the new one.
      {#if !desktop}This tab cannot follow, so you get a link to the console there.{/if}
    </Notice>
  {/if}
  <FailureNotice failure={action.failure} title="Not saved." />
  {#snippet actions()}
    <span class="muted small grow">They apply at once.</span>
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit busy={action.busy}>Save</Button>
  {/snippet}
</Dialog>

<style>
  .diff {
    position: relative;
    max-height: min(340px, 50vh);
    overflow: hidden auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }
</style>
