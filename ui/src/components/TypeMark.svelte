<!-- @component A capability's type, in the colour that its slot has. -->
<script lang="ts">
  import type { CapabilityType } from '#api';

  const { type }: { type: CapabilityType } = $props();
</script>

<span data-type={type}>{type}</span>

<style>
  span {
    display: inline-block;
    text-transform: capitalize;
    white-space: nowrap;
  }

  span::before {
    content: '';
    display: inline-block;
    width: 9px;
    height: 9px;
    margin-right: 6px;
    border-radius: 2.5px;
    background: var(--type);
  }
</style>
