<!-- @component The way back to edits that are not deployed, including those whose capability is gone. -->
<script lang="ts">
  import Button from '#components/Button.svelte';
  import { to } from '#lib/router';
  import { editedNames, newCapability } from './session.svelte';

  /** With `of`, only that capability's. */
  const { of }: { of?: string } = $props();

  const edits = $derived([
    ...(newCapability.edited && !of ? [{ name: 'a new capability', href: to.deploy }] : []),
    ...editedNames()
      .filter((name) => !of || name === of)
      .map((name) => ({ name, href: to.edit(name) })),
  ]);
</script>

{#if edits.length > 0}
  <section class="row" aria-label="Edits that are not deployed">
    <span class="muted">You have edits that are not deployed.</span>
    {#each edits as { name, href } (name)}<Button small {href}>Continue {name}</Button>{/each}
  </section>
{/if}

<style>
  section {
    flex: none;
    flex-wrap: wrap;
    max-height: 96px;
    padding: 10px var(--gutter);
    overflow-y: auto;
    border-top: 1px solid var(--line);
  }
</style>
