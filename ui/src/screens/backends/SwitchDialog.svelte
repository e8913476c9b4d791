<!-- @component What a switch would upload and leave behind, before the owner agrees to it. -->
<script lang="ts">
  import { Action, api, Live, type BackendOffer } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { plural } from '#lib/format';
  import CodeReview from '../../features/grants/CodeReview.svelte';
  import Needs from '../../features/grants/Needs.svelte';
  import NameList from './NameList.svelte';

  const { offer, onclose }: { offer: BackendOffer; onclose: () => void } = $props();

  const backend = $derived(offer.backend);
  const plan = new Live(() => api.switchPlan(backend), [api.switchPlan]);
  const action = new Action();

  async function begin() {
    await api.switchBackend(backend, plan.value?.fingerprint);
    onclose();
  }
</script>

<Dialog wide title="Switch to {backend}?" oncancel={onclose} onsubmit={() => action.run(begin)}>
  <p class="muted">
    {offer.summary}
    {#if offer.monthly_usd > 0}It costs about ${offer.monthly_usd} a month.{/if}
  </p>
  <Loaded live={plan} what="the plan">
    {#snippet children({ uploads, secrets, stranded, kv_left_behind, notes, needs, changes })}
      {#if uploads.length > 0}
        <section aria-label="Goes to Cloudflare">
          <h3>Goes to Cloudflare</h3>
          <p class="muted">The code of {plural(uploads.length, 'capability', 'capabilities')}</p>
          <NameList names={uploads} />
          {#if secrets.length > 0}
            <p class="muted">{plural(secrets.length, 'secret')}</p>
            <NameList names={secrets} />
          {/if}
        </section>
      {/if}
      {#if needs.length > 0}
        <section aria-label="Switching also grants this">
          <h3>Switching also grants this</h3>
          <Needs {needs} />
          <CodeReview {changes} />
        </section>
      {/if}
      {#if kv_left_behind.length + stranded.length > 0}
        <section aria-label="Does not follow">
          <h3>Does not follow</h3>
          {#if kv_left_behind.length > 0}
            <p class="muted">The data of {plural(kv_left_behind.length, 'KV store')}</p>
            <NameList names={kv_left_behind} />
          {/if}
          {#if stranded.length > 0}
            <p class="muted">
              {plural(stranded.length, 'capability', 'capabilities')} that will be kept, and refuse calls
            </p>
            {#each stranded as { capability, reason } (capability)}
              <p class="small">
                <code>{capability}</code>
                <Sentence text={reason.replace(`${capability} `, '')} />
              </p>
            {/each}
          {/if}
        </section>
      {/if}
      <ul class="muted">
        {#each notes as note (note)}<li><Sentence text={note} /></li>{/each}
      </ul>
    {/snippet}
  </Loaded>
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit disabled={!plan.value} busy={action.busy}>Switch</Button>
  {/snippet}
</Dialog>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 10px 12px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  ul {
    padding-left: 16px;
    list-style: disc;
  }
</style>
