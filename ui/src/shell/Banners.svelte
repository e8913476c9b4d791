<!-- @component Trouble that concerns every screen. -->
<script lang="ts">
  import { act, api, connection, desktop, useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { pathSegments, to } from '#lib/router';
  import { moved } from '../features/port/moved.svelte';
  import { movingThePort } from '../features/port/moving';
  import { describe } from '../screens/settings/problem';
  import BackendBanner from './BackendBanner.svelte';
  import DesktopBanner from './DesktopBanner.svelte';

  const status = useStatus();
  const listener = $derived(status.value?.listener);
  const invalid = $derived(status.value?.config_problem);

  const listen = (address: string) => act(() => movingThePort(() => api.editConfig({ listen: address })));
  const keep = (url: string) => act(() => api.editConfig({ listen: new URL(url).host }));
</script>

<div>
  {#if status.value?.demo}
    <Notice banner tone="neutral" title="This is a demo.">
      Its faults are staged, and told in the terminal. Nothing here is kept.
    </Notice>
  {/if}
  {#if desktop}<DesktopBanner {desktop} />{/if}
  {#if moved.link}
    {const { host, href } = $derived(moved.link)}
    <Notice banner tone="warn" title="The console has moved to {host}.">
      This tab still has the old address.
      {#snippet actions()}<Button small variant="primary" {href}>Open it there</Button>{/snippet}
    </Notice>
  {:else if connection.state.is === 'lost' && !desktop}
    <Notice banner tone="warn" title="The connection is lost.">
      {#if status.value?.demo}
        Reconnecting. If the demo has ended, run <code>sigil demo</code> for another.
      {:else}
        Reconnecting; what you see may be out of date. If the address has changed, run <code>
          sigil open
        </code>.
      {/if}
    </Notice>
  {:else if connection.state.is !== 'lost'}
    <!-- Settings says of an address that has not changed that it is not in force. -->
    {#if listener?.problem && !(listener.url && pathSegments().join() === 'settings')}
      <Notice
        banner
        tone={listener.url ? 'warn' : 'bad'}
        title={listener.url ? 'The address has not changed.' : 'Agents cannot connect.'}
      >
        <Sentence text={listener.problem} />
        {#snippet actions()}
          {const { suggestion, url } = $derived(listener)}
          {#if url}<Button small onclick={() => keep(url)}>Keep {new URL(url).host}</Button>{/if}
          {#if suggestion}
            <Button small onclick={() => listen(suggestion)}>Use {suggestion}</Button>
          {:else}
            <Button small href={to.settings}>Open Settings</Button>
          {/if}
        {/snippet}
      </Notice>
    {/if}
    <BackendBanner />
    <!-- Settings says the same beside the line itself. -->
    {#if invalid && pathSegments()[0] !== 'settings'}
      <Notice
        banner
        tone="warn"
        title="The configuration file is invalid, so the last good settings are in force."
      >
        <Sentence text={describe(invalid)} />
        {#snippet actions()}<Button small href={to.settings}>Open Settings</Button>{/snippet}
      </Notice>
    {/if}
  {/if}
</div>

<style>
  div {
    --inset: var(--gutter);
  }
</style>
