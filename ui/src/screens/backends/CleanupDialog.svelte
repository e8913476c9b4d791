<!-- @component Lists what this installation made on the account, and removes what the owner ticks. -->
<script lang="ts">
  import { Action, api, Failure, Live, type CleanupItem } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Empty from '#components/Empty.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { count, plural } from '#lib/format';
  import { toasts } from '#lib/toasts.svelte';

  const { onclose }: { onclose: () => void } = $props();

  const found = new Live(api.cleanupList);
  const action = new Action();

  const ticks = $state<Record<string, boolean>>({});
  /** Code can be uploaded again, and data cannot, so a store is never ticked to begin with. */
  const isTicked = (item: CleanupItem) => ticks[item.id] ?? item.kind !== 'kv_namespace';
  const unused = $derived(found.value?.filter((item) => !item.kept_because) ?? []);
  const inUse = $derived(found.value?.filter((item) => item.kept_because) ?? []);
  const chosen = $derived(unused.filter(isTicked));

  async function remove() {
    const { removed, kept } = await api.cleanUp(chosen.map(({ id }) => id));
    if (removed.length > 0) toasts.success(`Removed ${plural(removed.length, 'item')} from Cloudflare.`);
    const [first] = kept;
    if (!first) return onclose();
    throw new Failure(
      `${count(kept.length)} could not be removed. ${first.name}: ${first.kept_because ?? ''}`,
    );
  }
</script>

<Dialog wide title="Clean up the account" oncancel={onclose} onsubmit={() => action.run(remove)}>
  <p class="muted">This is all that this installation made on Cloudflare. Nothing else is touched.</p>
  <Loaded live={found} what="the account">
    {#if unused.length > 0}
      <ul aria-label="Not in use">
        {#each unused as item (item.id)}
          <li>
            <Checkbox
              label={item.name}
              hint={item.about}
              bind:checked={() => isTicked(item), (ticked) => (ticks[item.id] = ticked)}
            />
          </li>
        {/each}
      </ul>
    {:else}
      <Empty title="Nothing to remove" text={inUse.length > 0 ? 'All of it is in use.' : undefined} />
    {/if}
    {#if inUse.length > 0}
      <details>
        <summary class="muted">{count(inUse.length)} in use, and kept</summary>
        <ul>
          {#each inUse as { id, name, about, kept_because } (id)}
            <li>
              <p>{name}</p>
              <p class="muted small"><Sentence text="{about} {kept_because}" /></p>
            </li>
          {/each}
        </ul>
      </details>
    {/if}
  </Loaded>
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button onclick={onclose}>{unused.length > 0 ? 'Cancel' : 'Close'}</Button>
    {#if unused.length > 0}
      <Button variant="danger" submit disabled={chosen.length === 0} busy={action.busy}>
        Remove {plural(chosen.length, 'item')}
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  ul {
    max-height: 260px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    font-variant-ligatures: none;
  }

  li {
    padding: 8px 12px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }

  summary {
    cursor: pointer;
  }

  details ul {
    margin-top: 8px;
  }
</style>
