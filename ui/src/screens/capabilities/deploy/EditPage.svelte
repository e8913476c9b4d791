<script lang="ts">
  import { api, Live } from '#api';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import { to } from '#lib/router';
  import { fromDetail } from '../../../features/capabilities/draft';
  import DeployPage from './DeployPage.svelte';
  import { edits, EditSession } from './session.svelte';

  const { name }: { name: string } = $props();

  // An edit that has begun is kept. Until then, the editor follows what is deployed.
  const session = new Live(async () => {
    const deployed = fromDetail(await api.definition(name));
    const kept = edits.get(name) ?? new EditSession(deployed);
    kept.follow(deployed);
    edits.set(name, kept);
    return kept;
  }, [api.definition]);
</script>

{#if session.value}
  <DeployPage session={session.value} editing={name} ondeployed={() => edits.delete(name)} />
{:else}
  <Page title="Edit" parent={{ label: name, href: to.capability(name) }}>
    <Loaded live={session} what="the capability" />
  </Page>
{/if}
