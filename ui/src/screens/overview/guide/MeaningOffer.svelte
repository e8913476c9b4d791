<!-- @component Offers search by meaning, and then follows its download. -->
<script lang="ts">
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import ModelBadge from '#components/ModelBadge.svelte';
  import ModelProgress from '#components/ModelProgress.svelte';
  import { effectOf, turnMeaning } from '../../../features/search/meaning';

  const search = new Live(api.search);
</script>

{#if search.value}
  {const { meaning } = $derived(search.value)}
  <section class="row" aria-label="Search by meaning">
    <div class="grow">
      <h3>Search by meaning <span class="muted small">Optional</span></h3>
      <ModelProgress model={meaning} effect={effectOf(search.value)} retry={api.retrySearch} />
    </div>
    {#if meaning.state === 'off'}
      <Button small label="Turn on search by meaning" onclick={() => turnMeaning(true)}>Turn on</Button>
    {:else}
      <ModelBadge state={meaning.state} />
    {/if}
  </section>
{/if}

<style>
  section {
    gap: 16px;
    margin: 0 -14px;
    padding: 12px 14px 0 48px;
    border-top: 1px solid var(--line);
  }

  h3 {
    margin-bottom: 2px;
  }

  span {
    margin-left: 4px;
    font-weight: 400;
  }
</style>
