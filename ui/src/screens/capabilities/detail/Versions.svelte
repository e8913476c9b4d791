<script lang="ts">
  import { api, Live } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Split from '#components/Split.svelte';
  import Time from '#components/Time.svelte';
  import { bytes } from '#lib/format';
  import { to } from '#lib/router';
  import { restoreVersion } from '../../../features/capabilities/actions';
  import Changes from './Changes.svelte';

  /** Without `chosen`, the newest version's changes are shown. */
  const { name, chosen }: { name: string; chosen: number | undefined } = $props();
  const versions = new Live(() => api.versions(name), [api.versions]);
</script>

<Loaded live={versions} what="the versions">
  {#snippet children(items)}
    {const shown = $derived(chosen ?? items[0]?.version)}
    <Split>
      {#if shown}
        {#key shown}<Changes {name} version={shown} kept={items.map(({ version }) => version)} />{/key}
      {/if}
      {#snippet side()}
        <Card title="Versions" flush fill>
          <ol>
            {#each items as { version, deployed_by, source_bytes, created_at, serving } (version)}
              <li class={['row', { shown: version === shown }]}>
                <a
                  class="grow"
                  href={to.capability(name, 'versions', version)}
                  aria-current={version === shown}
                >
                  <strong>Version {version}</strong>
                  <span class="muted small truncate">
                    <Time at={created_at} /> · {deployed_by} · {bytes(source_bytes)}
                  </span>
                </a>
                {#if serving}
                  <Badge tone="good">Serving</Badge>
                {:else}
                  <Button
                    small
                    label="Restore version {version}"
                    onclick={() => restoreVersion(name, version)}
                  >
                    Restore
                  </Button>
                {/if}
              </li>
            {/each}
          </ol>
          <p class="muted small">Restoring deploys that code again as a new version, so nothing is lost.</p>
        </Card>
      {/snippet}
    </Split>
  {/snippet}
</Loaded>

<style>
  li {
    padding-right: 14px;
    border-bottom: 1px solid var(--line);
  }

  li:hover,
  .shown {
    background: var(--sunken);
  }

  .shown {
    box-shadow: inset 2px 0 var(--accent);
  }

  a {
    display: grid;
    padding: 7px 0 7px 14px;
    outline-offset: -2px;
    color: inherit;
    text-decoration: none;
  }

  strong {
    font-weight: 500;
  }

  p {
    padding: 10px 14px;
  }
</style>
