<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Field from '#components/Field.svelte';
  import TextField from '#components/TextField.svelte';
  import type { Draft, TextField as Typed } from '../../../features/capabilities/draft';
  import { localLimits } from '../../../features/capabilities/limits';
  import ScheduleFields from '../../../features/schedules/ScheduleFields.svelte';
  import AgentSelect from './AgentSelect.svelte';
  import FolderRows from './FolderRows.svelte';

  interface Props {
    draft: Draft;
    /** It exists already, so another name or agent would make another capability. */
    named: boolean;
    /** The field that the last failure was about. */
    invalidField: string | undefined;
  }

  let { draft = $bindable(), named, invalidField }: Props = $props();

  const config = new Live(api.config);
  const limits = $derived(config.value && localLimits(config.value));
  const atMost = (most: string | undefined) => (most ? `, up to ${most}.` : '.');

  const types = {
    persistent: 'Keeps its slot the longest.',
    normal: 'Makes way before persistent ones do.',
    ephemeral: 'Makes way first, and expires.',
  };
</script>

{#snippet text(field: Typed, label: string, placeholder: string, hint?: string)}
  <TextField
    {label}
    {hint}
    {placeholder}
    disabled={named && field === 'name'}
    aria-invalid={invalidField?.startsWith(field)}
    bind:value={draft[field]}
  />
{/snippet}

<Card title="Details" fill>
  {@render text(
    'name',
    'Name',
    'Made up if left empty',
    named ? undefined : 'If the name is in use, you are asked first.',
  )}
  <Field label="Agent">
    {#snippet children(control)}<AgentSelect
        {...control}
        disabled={named}
        bind:agent={draft.agent}
      />{/snippet}
  </Field>
  <Field label="Type" hint={types[draft.type]}>
    {#snippet children(control)}
      <select {...control} bind:value={draft.type}>
        <option value="persistent">Persistent</option>
        <option value="normal">Normal</option>
        <option value="ephemeral">Ephemeral</option>
      </select>
    {/snippet}
  </Field>
  {#if draft.type === 'ephemeral'}
    {@render text('ttl', 'Time to live', 'As in Settings', 'In seconds.')}
  {/if}
  <Field label="Description">
    {#snippet children(control)}
      <textarea
        {...control}
        rows="2"
        placeholder="What an agent would search for"
        aria-invalid={invalidField === 'description'}
        bind:value={draft.description}></textarea>
    {/snippet}
  </Field>
  <Checkbox label="Public" hint="Other agents may find and call it." bind:checked={draft.public} />

  <h3>What it uses</h3>
  {@render text(
    'bindings',
    'Bindings',
    'D1:DB, KV:NOTES, SECRET:KEY@host',
    'Each is env.NAME. D1 is a SQL database and KV a store; on this machine they need no grant. A secret is sent only to the hosts after its @; without them, the code can read it. A secret or a MODEL:POOL needs a grant. MCP:SERVER gives it a server’s tools. NOTIFY lets it write to your inbox.',
  )}
  {@render text('requires', 'Requires', 'hello, word-count', 'Called as await deps["name"](input).')}
  <FolderRows invalid={invalidField?.startsWith('folders')} bind:folders={draft.folders} />
  {#if draft.folders.length > 0}
    {@render text(
      'hosts',
      'Hosts',
      'api.example.com, 127.0.0.1:8080',
      'With a folder, its fetch reaches only these, so list public hosts too. Each needs a grant.',
    )}
  {:else}
    {@render text('hosts', 'Private hosts', '127.0.0.1:8080', 'For its fetch. Each needs a grant.')}
  {/if}

  <h3>Schedule</h3>
  <ScheduleFields {invalidField} bind:schedule={draft.schedule} />

  <h3>Limits</h3>
  {@render text(
    'timeout',
    'Timeout',
    limits?.timeout ?? 'As in Settings',
    'Seconds, or with a unit, as in 500ms.',
  )}
  {@render text(
    'cpu_time',
    'CPU time',
    limits?.cpu_time ?? 'As in Settings',
    `Seconds for one call${atMost(limits?.max_cpu_time)}`,
  )}
  {@render text(
    'memory_mb',
    'Memory',
    limits?.memory_mb ?? 'As in Settings',
    `In megabytes${atMost(limits?.max_memory_mb)}`,
  )}

  <h3>Layers</h3>
  {@render text('cache', 'Cache', '{"ttl": 60, "max_stale": 30}', 'Only for calls without effects.')}
  {@render text('fallback', 'Fallback', '{"capability": "spare"}', 'Or a "pool", or a fixed "answer".')}
  {@render text('payload', 'Payload', '{"schema": "order"}', 'A folder of schemas/ that bodies must fit.')}

  <h3>For discovery</h3>
  {@render text('tags', 'Tags', 'text, search', 'Put one that holds a comma in double quotes.')}
  {@render text('examples', 'Examples', '[{"name": "Ada"}]', 'A JSON list of inputs.')}
</Card>

<style>
  h3 {
    margin: 4px -14px 0;
    padding: 14px 14px 0;
    border-top: 1px solid var(--line);
  }
</style>
