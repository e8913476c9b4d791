<!-- @component Chooses the page for a location below #/capabilities. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import Page from '#components/Page.svelte';
  import Tabs from '#components/Tabs.svelte';
  import { pathSegments, to } from '#lib/router';
  import DeployProgress from '../../features/capabilities/DeployProgress.svelte';
  import DatabasesTab from './databases/DatabasesTab.svelte';
  import EditPage from './deploy/EditPage.svelte';
  import NewPage from './deploy/NewPage.svelte';
  import DetailPage from './detail/DetailPage.svelte';
  import ExampleGallery from './ExampleGallery.svelte';
  import CapabilityList from './list/CapabilityList.svelte';
  import StoresTab from './stores/StoresTab.svelte';
  import TrashList from './TrashList.svelte';

  const [, name, tab, version] = $derived(pathSegments());
  const status = useStatus();

  const lists = [
    { label: 'Deployed', href: to.capabilities, screen: CapabilityList },
    { label: 'Examples', href: to.examples, screen: ExampleGallery },
    { label: 'KV data', href: to.stores, screen: StoresTab },
    { label: 'Databases', href: to.databases, screen: DatabasesTab },
    { label: 'Trash', href: to.trash, screen: TrashList },
  ];
  const list = $derived(lists.find(({ href }) => href === (name ? to.capability(name) : to.capabilities)));
</script>

{#if list}
  <Page title="Capabilities">
    {#snippet actions()}<Button variant="primary" icon={Plus} href={to.deploy}>
        New capability
      </Button>{/snippet}
    {#snippet tabs()}<Tabs label="Lists" tabs={lists} current={list.href} />{/snippet}
    <list.screen />
    {#if status.value?.deploys.length}
      <!-- At the foot, so that an agent's deploy moves nothing that the owner is aiming at. -->
      <div class="deploys stack">
        {#each status.value.deploys as progress (progress.capability)}<DeployProgress {progress} />{/each}
      </div>
    {/if}
  </Page>
{:else if name === 'new'}
  <NewPage />
{:else if name}
  {#key name}
    {#if tab === 'edit'}
      <EditPage {name} />
    {:else}
      <DetailPage {name} {tab} version={Number(version) || undefined} />
    {/if}
  {/key}
{/if}

<style>
  .deploys {
    position: sticky;
    bottom: 0;
    z-index: 2;
    gap: 8px;
  }
</style>
