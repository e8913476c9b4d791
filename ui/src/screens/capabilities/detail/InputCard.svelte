<!-- @component The body of a call, as a form made from the schema or as the JSON itself. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import Empty from '#components/Empty.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { parseJson } from '#lib/json';
  import { fieldsOf, fromBody, toBody, type Entries } from './input';
  import InputControl from './InputControl.svelte';

  interface Props {
    /** As JSON, so that reading the same schema again leaves the form alone. */
    schema: string;
    body: string;
    note: string | undefined;
    /** The field that the last answer refused, as in `items.0.name`. */
    invalidField: string | undefined;
  }

  let { schema, body = $bindable(), note, invalidField }: Props = $props();

  const fields = $derived(fieldsOf(parseJson(schema)));
  let view = $state<'form' | 'json'>('form');
  const asForm = $derived(view === 'form' && fields.length > 0);
  // Read from the body when the form opens. From then on the form writes the body.
  let entries = $derived(
    asForm
      ? fromBody(
          fields,
          untrack(() => body),
        )
      : undefined,
  );

  function type(before: Entries, index: number, text: string) {
    const others = before.others.filter(([name]) => name !== fields[index]?.name);
    entries = { typed: before.typed.with(index, text), others };
    body = toBody(fields, entries);
  }
</script>

<Card title="Body" {note} flush={!entries} fill>
  {#snippet actions()}
    {#if fields.length > 0}
      <Segmented
        label="View"
        options={[
          { value: 'form', label: 'Form' },
          { value: 'json', label: 'JSON' },
        ]}
        bind:value={view}
      />
    {/if}
  {/snippet}
  {#if entries}
    {const shown = $derived(entries)}
    {#each fields as field, index (field.name)}
      <InputControl
        {field}
        refused={`${invalidField ?? ''}.`.startsWith(`${field.name}.`)}
        bind:value={() => shown.typed[index] ?? '', (text) => type(shown, index, text)}
      />
    {/each}
    {#if shown.others.length > 0}
      <p class="muted small">Also sent, as JSON shows: {shown.others.map(([name]) => name).join(', ')}.</p>
    {/if}
  {:else if asForm}
    <Empty
      title="This body is not a JSON object"
      text="A form cannot show it. Mend it or empty it under JSON."
    />
  {:else}
    <CodeEditor label="Body" language="json" bind:value={body} />
  {/if}
</Card>

<style>
  p {
    overflow-wrap: anywhere;
  }
</style>
