<!-- @component A name that is picked from those known, or typed. It may be left empty. -->
<script lang="ts">
  import List from '@lucide/svelte/icons/list';
  import { tick } from 'svelte';
  import Button from './Button.svelte';
  import Field from './Field.svelte';

  interface Props {
    label: string;
    hint?: string;
    known: string[];
    /** What an empty value means. */
    empty: string;
    /** The option that leads to typing. */
    other: string;
    value: string;
  }

  let { label, hint, known, empty, other, value = $bindable() }: Props = $props();

  /** No name holds a line break. */
  const OTHER = '\n';
  /** Once the owner types, a list that arrives does not take the field away. */
  let typing = $state(false);
  /** Where the empty value stands for a known name, that name has its option already. */
  const names = $derived(new Set([value, ...known.filter((name) => name !== empty)].filter(Boolean).sort()));

  async function turn(id: string) {
    typing = !typing;
    await tick();
    document.getElementById(id)?.focus();
  }

  async function pick(picked: string, id: string) {
    value = picked === OTHER ? '' : picked;
    if (picked === OTHER) await turn(id);
  }
</script>

<Field {label} {hint}>
  {#snippet children(control)}
    {#if typing || known.length === 0}
      <div class="row">
        <input
          {...control}
          autocomplete="off"
          autocapitalize="off"
          spellcheck="false"
          placeholder={empty}
          oninput={() => (typing = true)}
          bind:value
        />
        {#if known.length > 0}
          <Button icon={List} label="{label}: pick from the list" onclick={() => turn(control.id)} />
        {/if}
      </div>
    {:else}
      <select {...control} {value} onchange={({ currentTarget }) => pick(currentTarget.value, control.id)}>
        <option value="">{empty}</option>
        {#each names as name (name)}<option value={name}>{name}</option>{/each}
        <option value={OTHER}>{other}</option>
      </select>
    {/if}
  {/snippet}
</Field>
