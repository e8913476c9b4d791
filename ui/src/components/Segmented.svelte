<!-- @component One choice among a few. They are radio buttons, so the arrow keys work. -->
<script lang="ts" generics="Value">
  import type { Icon } from './types';

  interface Props {
    label: string;
    /** An option with an icon shows that in place of its label. */
    options: { value: Value; label: string; icon?: Icon }[];
    value: Value;
  }

  let { label, options, value = $bindable() }: Props = $props();
  const name = $props.id();
</script>

<div role="radiogroup" aria-label={label}>
  {#each options as option (option.label)}
    <label class="small" title={option.icon && option.label}>
      <input
        class="cover"
        type="radio"
        {name}
        checked={option.value === value}
        onchange={() => (value = option.value)}
      />
      {#if option.icon}<option.icon size={14} />{/if}
      <span class={{ 'visually-hidden': option.icon }}>{option.label}</span>
    </label>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
    padding: 2px;
    border-radius: 7px;
    background: var(--pressed);
  }

  label {
    position: relative;
    display: grid;
    flex: auto;
    place-items: center;
    height: 24px;
    padding: 0 9px;
    border-radius: 5px;
    color: var(--muted);
    font-weight: 500;
    white-space: nowrap;
  }

  label:has(:checked) {
    background: light-dark(var(--raised), var(--line-strong));
    box-shadow: 0 1px 2px #0000001f;
    color: var(--text);
  }
</style>
