<!-- @component Chooses the page for a location below #/capabilities. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Button from '#components/Button.svelte';
  import Page from '#components/Page.svelte';
  import Tabs from '#components/Tabs.svelte';
  import { pathSegments, to } from '#lib/router';
  import DatabasesTab from './databases/DatabasesTab.svelte';
  import EditPage from './deploy/EditPage.svelte';
  import NewPage from './deploy/NewPage.svelte';
  import Unfinished from './deploy/Unfinished.svelte';
  import Deploys from './Deploys.svelte';
  import DetailPage from './detail/DetailPage.svelte';
  import ExampleGallery from './ExampleGallery.svelte';
  import CapabilityList from './list/CapabilityList.svelte';
  import StoresTab from './stores/StoresTab.svelte';
  import TrashList from './TrashList.svelte';

  const [, name, tab, version] = $derived(pathSegments());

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
  </Page>
  <Unfinished />
  <Deploys />
{:else if name === 'new'}
  <NewPage />
{:else if name}
  {#key name}
    {#if tab === 'edit'}
      <EditPage {name} />
    {:else}
      <DetailPage {name} {tab} version={Number(version) || undefined} />
      <Unfinished of={name} />
      <Deploys of={name} />
    {/if}
  {/key}
{/if}
