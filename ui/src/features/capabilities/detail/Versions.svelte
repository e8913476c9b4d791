<script lang="ts">
  import { api } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { bytes } from '#lib/format';
  import { Live } from '#lib/live.svelte';
  import { to } from '#lib/router';
  import { restore } from '../actions';

  const { name }: { name: string } = $props();
  const versions = new Live(() => api.versions(name), ['capability']);
</script>

<Card flush>
  <Loaded live={versions} what="the versions">
    {#snippet children(items)}
      <Table
        label="Versions"
        columns={[
          { label: 'Version', width: 100 },
          { label: 'Description' },
          { label: 'By', width: 120 },
          { label: 'Size', width: 76, end: true, wide: true },
          { label: 'Deployed', width: 104, end: true },
          { label: 'Actions', width: 104, unlabelled: true },
        ]}
        {items}
        key={({ version }) => version}
      >
        {#snippet row({ version, description, deployed_by, source_bytes, created_at, serving })}
          <td><a href={to.capability(name, 'source', version)}>Version {version}</a></td>
          <td class="muted" title={description}>{description}</td>
          <td>{deployed_by}</td>
          <td class="end wide muted">{bytes(source_bytes)}</td>
          <td class="end muted"><Time at={created_at} /></td>
          <td class="end">
            {#if serving}
              <Badge tone="good">Serving</Badge>
            {:else}
              <Button small label="Restore version {version}" onclick={() => restore(name, version)}>
                Restore
              </Button>
            {/if}
          </td>
        {/snippet}
      </Table>
    {/snippet}
  </Loaded>
</Card>
<p class="muted small">Restoring deploys that code again as a new version, so nothing is lost.</p>
