<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';
  import Field from './Field.svelte';

  interface Props extends HTMLInputAttributes {
    label: string;
    hint?: string;
    value: string | undefined;
    mono?: boolean;
  }

  let { label, hint, value = $bindable(), mono, ...rest }: Props = $props();
</script>

<Field {label} {hint}>
  {#snippet children(control)}
    <input
      class={{ mono }}
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      {...control}
      {...rest}
      bind:value
    />
  {/snippet}
</Field>
