<!-- @component It shows `on`, not what was clicked, so a setting that applies at once shows what the runtime reports. -->
<script lang="ts">
  const { label, on, onchange }: { label: string; on: boolean; onchange: (on: boolean) => unknown } =
    $props();
</script>

<button type="button" role="switch" aria-checked={on} aria-label={label} onclick={() => onchange(!on)}
></button>

<style>
  button {
    display: flex;
    flex: none;
    width: 30px;
    height: 18px;
    padding: 2px;
    border: none;
    border-radius: 9px;
    background: var(--line-strong);
    cursor: pointer;
  }

  button::before {
    content: '';
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: #fff;
    box-shadow: 0 1px 2px #00000040;
    transition: translate 0.12s;
  }

  [aria-checked='true'] {
    background: var(--accent-fill);
  }

  [aria-checked='true']::before {
    translate: 12px;
  }
</style>
