<script lang="ts">
  import { api, Live, type CapabilityDetail } from '#api';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import { json } from '#lib/json';
  import { to } from '#lib/router';
  import { SIGNATURES } from '../../../features/capabilities/names';

  const { current, version }: { current: CapabilityDetail; version: number | undefined } = $props();

  const name = $derived(current.capability);
  const wanted = $derived(version ?? current.version);
  const source = new Live(() => api.inspect(name, wanted), []);
</script>

<Loaded live={source} what="that version">
  {#snippet children({ code, execute, schema, packages, version: shown })}
    {const text = $derived(code ?? execute ?? '')}
    <Card title="Version {shown}" note={SIGNATURES[code ? 'code' : 'execute']} flush fill>
      {#snippet actions()}<CopyButton {text} what="the source" />{/snippet}
      {#if shown !== current.version}
        <Notice banner tone="neutral">
          This is not the version that serves. That is <a href={to.capability(name)}>
            version {current.version}
          </a>.
          {#if packages.length > 0}This one imports {packages.join(', ')}.{/if}
        </Notice>
      {/if}
      <CodeEditor label="Source" language="javascript" readonly value={text} />
    </Card>
    {#if schema}
      <Card title="Schema" flush fill>
        <CodeEditor label="Schema" language="json" readonly value={json(schema)} />
      </Card>
    {/if}
  {/snippet}
</Loaded>
