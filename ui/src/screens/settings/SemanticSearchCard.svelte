<!-- @component Turns search by meaning on and off, and shows its download and its index. -->
<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import ModelBadge from '#components/ModelBadge.svelte';
  import ModelProgress from '#components/ModelProgress.svelte';
  import Switch from '#components/Switch.svelte';
  import { effectOf, turnMeaning } from '../../features/search/meaning';

  const search = new Live(api.search);
  const model = $derived(search.value?.meaning);
</script>

<Card title="Search by meaning" note={model?.state === 'off' ? undefined : model?.model}>
  {#snippet actions()}
    {#if model}
      {#if model.state !== 'off'}<ModelBadge state={model.state} />{/if}
      <Switch label="Search by meaning" on={model.state !== 'off'} onchange={turnMeaning} />
    {/if}
  {/snippet}
  <Loaded live={search} what="the search model">
    {#snippet children(view)}
      <ModelProgress model={view.meaning} effect={effectOf(view)} retry={api.retrySearch} />
    {/snippet}
  </Loaded>
</Card>
