<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import RequestCard from '../../features/grants/RequestCard.svelte';
  import ToolRequest from '../../features/grants/ToolRequest.svelte';
  import { isWaiting, toolGrantKey } from '../../features/grants/tools';
  import { requestKey } from '../../features/grants/typed.svelte';
  import GrantedTable from './GrantedTable.svelte';
  import SecretsCard from './SecretsCard.svelte';

  const grants = new Live(api.grants);
</script>

<Page title="Grants and secrets">
  <Card title="Requests" flush>
    <Loaded live={grants} what="the requests">
      {#snippet children({ requests, tools = [] })}
        {const refused = $derived(tools.filter(({ state }) => state === 'refused'))}
        {const asked = $derived(tools.filter(isWaiting))}
        {#each asked as request (toolGrantKey(request))}<ToolRequest {request} />{/each}
        {#each requests.toSorted((a, b) => Number(a.refused) - Number(b.refused)) as request (requestKey(request))}
          <RequestCard {request} />
        {/each}
        {#each refused as request (toolGrantKey(request))}<ToolRequest {request} />{/each}
        {#if asked.length + requests.length + refused.length === 0}
          <Empty
            title="Nothing is waiting for you"
            text="A capability that needs a secret, a folder, a schedule, a pool of models or a private address asks here first. So does an agent that calls a server’s tool which is not read-only."
          />
        {/if}
      {/snippet}
    </Loaded>
  </Card>

  <Card title="Granted" flush>
    <Loaded live={grants} what="the grants">
      {#snippet children({ granted, granted_to_agents, tools = [] })}
        {const items = $derived([
          ...granted_to_agents,
          ...granted,
          ...tools.filter(({ state }) => state === 'granted'),
        ])}
        {#if items.length > 0}
          <GrantedTable {items} />
        {:else}
          <Empty
            title="Nothing has been granted"
            text="What you approve is listed here, and can be revoked."
          />
        {/if}
      {/snippet}
    </Loaded>
  </Card>

  <SecretsCard />
</Page>
