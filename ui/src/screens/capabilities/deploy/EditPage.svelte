<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live } from '#api';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import { to } from '#lib/router';
  import { fromDetail } from '../../../features/capabilities/draft';
  import { latestVersion } from '../../../features/capabilities/replacing';
  import DeployPage from './DeployPage.svelte';
  import { editOf } from './session.svelte';

  const { name }: { name: string } = $props();
  // The parent draws this afresh for another capability.
  const session = untrack(() => editOf(name));

  /** A version that waits for a grant is the author's latest word, so an edit starts from that. */
  const deployed = new Live(async () => {
    const shown = await api.definition(name);
    const base = latestVersion(shown);
    const waits = base !== shown.version && !shown.grant_request?.refused;
    const detail = waits ? await api.inspect(name, base) : shown;
    const origin = { draft: fromDetail(detail), version: detail.version, base, created: shown.created_at };
    return { waits, origin };
  }, [api.definition]);

  /** Once it is drawn the editor stays, whatever becomes of the capability. */
  let isOpen = $state(session.edited);

  $effect.pre(() => {
    const latest = deployed.failure?.code === 'not_found' ? 'gone' : deployed.value?.origin;
    if (latest) untrack(() => session.follow(latest));
    if (deployed.value) isOpen = true;
  });
</script>

{#if isOpen}
  <DeployPage {session} editing={name} waits={deployed.value?.waits} />
{:else}
  <Page title="Edit" parent={{ label: name, href: to.capability(name) }}>
    <Loaded live={deployed} what="the capability" />
  </Page>
{/if}
