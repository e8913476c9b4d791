<!-- @component A server's tools, below the requests to call them. -->
<script lang="ts">
  import { api, Live, type ServerDetail } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import { query } from '#lib/router';
  import { OWNER } from '../../../features/capabilities/names';
  import ToolRequest from '../../../features/grants/ToolRequest.svelte';
  import { isWaiting, toolGrantKey } from '../../../features/grants/tools';
  import { EVERY_AGENT } from '../../../features/servers/labels';
  import ToolRow from './ToolRow.svelte';

  const { server }: { server: ServerDetail } = $props();

  const grants = new Live(api.grants);
  const known = new Live(api.agents);
  const own = $derived(grants.value?.tools?.filter(({ tool }) => tool.startsWith(`${server.name}.`)) ?? []);
  const requests = $derived(own.filter(isWaiting));
  const agents = $derived(
    (known.value ?? [])
      .map(({ agent }) => agent)
      .filter((agent) => agent !== OWNER && server.agents.some((it) => it === EVERY_AGENT || it === agent)),
  );

  let search = $state('');
  const wanted = $derived(search.trim().toLowerCase());
  const found = $derived(
    server.tools.filter(({ tool, description }) =>
      `${tool.slice(server.name.length)} ${description}`.toLowerCase().includes(wanted),
    ),
  );
  const linked = $derived(`${server.name}.${query().tool ?? ''}`);
</script>

{#if requests.length > 0}
  <Card title="Requests" flush>
    {#each requests as request (toolGrantKey(request))}<ToolRequest {request} />{/each}
  </Card>
{/if}

<Card title="Tools" flush>
  {#snippet actions()}
    {#if server.tools.length > 0}<SearchBox label="Filter the tools" bind:value={search} />{/if}
  {/snippet}
  {#if found.length > 0}
    <ul aria-label="Tools">
      {#each found as view (view.tool)}
        <!-- The requests above it would push a linked tool out of sight again. -->
        <ToolRow
          {view}
          {agents}
          grants={own.filter(({ tool }) => tool === view.tool)}
          linked={view.tool === linked && !!grants.value}
        />
      {/each}
    </ul>
  {:else if server.tools.length > 0}
    <Empty title="No tool matches" text="The filter looks at names and descriptions." />
  {:else if server.tool_count == null}
    <Empty title="Its tools are not known yet" text="They are listed once it has started." />
  {:else}
    <Empty title="It has no tools" text="A server’s prompts and resources are not passed on." />
  {/if}
</Card>
