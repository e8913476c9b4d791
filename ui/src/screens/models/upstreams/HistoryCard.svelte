<!-- @component The latest of the audit log about one target, with the ways to all of it and to its failed calls. -->
<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Sentence from '#components/Sentence.svelte';
  import StateRow from '#components/StateRow.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import EntryBadge from '../../../features/breakers/EntryBadge.svelte';

  const { target }: { target: string } = $props();
  const entries = new Live(() => api.audit({ target, limit: 6 }), [api.audit]);
</script>

<Card title="History" flush>
  {#snippet actions()}
    <a class="small" href={to.calls({ target })}>Its calls</a>
    <a class="small" href={to.audit(undefined, target)}>Its audit log</a>
  {/snippet}
  <Loaded live={entries} what="its history">
    {#snippet children(all)}
      <ul>
        {#each all as entry (entry.id)}
          <StateRow>
            {#snippet state()}<EntryBadge {entry} />{/snippet}
            <Sentence text={entry.message} />
            {#snippet actions()}<span class="muted small"><Time at={entry.at} /></span>{/snippet}
          </StateRow>
        {:else}
          <li class="muted">Nothing has tripped for it.</li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
</Card>

<style>
  a {
    flex: none;
    margin-left: 6px;
  }

  span {
    margin-right: 6px;
  }

  li {
    padding: 11px 14px;
  }
</style>
