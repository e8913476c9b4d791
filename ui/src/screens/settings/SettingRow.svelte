<script lang="ts">
  import RotateCcw from '@lucide/svelte/icons/rotate-ccw';
  import type { Setting } from '#api';
  import Button from '#components/Button.svelte';
  import Sentence from '#components/Sentence.svelte';
  import Switch from '#components/Switch.svelte';
  import { to } from '#lib/router';
  import { displayValue, labelOf, parseTyped, sentence, unitOf } from './fields';
  import type { Form } from './form.svelte';

  interface Props {
    setting: Setting;
    form: Form;
    onedit: (line: number) => void;
    onvisit: () => void;
  }

  const { setting, form, onedit, onvisit }: Props = $props();
  const id = $props.id();

  /** These have a screen that tells what a change would do. */
  const SCREENS: Partial<Record<string, [string, string]>> = {
    backend: ['Backends', to.backends],
    upstreams: ['Models', to.models],
    pools: ['Models', to.pools],
    routes: ['Models', to.pools],
    'mcp.servers': ['Servers', to.servers],
  };

  const { key, kind, choices } = $derived(setting);
  const label = $derived(labelOf(setting));
  const unit = $derived(unitOf(setting));
  const screen = $derived(SCREENS[key]);
  const entry = $derived(form.entry(setting));
  const value = $derived(form.value(setting));
  const isChanged = $derived(form.isChanged(setting));
  const standard = $derived(
    kind === 'switch' ? (setting.default ? 'on' : 'off') : displayValue(setting.default),
  );

  /** A value can be right by itself, and wrong beside another. */
  const problem = $derived.by(() => {
    const whole = form.preview?.problem;
    const isAbout = whole?.key === `sigil.${key}`;
    return entry?.problem ?? (isAbout ? `${whole.message}. ${whole.suggestion ?? ''}`.trim() : undefined);
  });

  /** Exactly what is being typed, which the draft may spell differently. */
  let typing = $state<string>();
  function type(text: string) {
    typing = text;
    form.set(setting, parseTyped(setting, text));
  }

  let row: HTMLElement;
  function reset() {
    form.set(setting, null);
    row.querySelector<HTMLElement>('input, select, [role=switch]')?.focus();
  }

  const entries = $derived(value && typeof value === 'object' ? Object.keys(value).length : 0);
  const control = $derived({ id, 'aria-describedby': `${id}-help`, 'aria-invalid': !!problem });
</script>

<div
  class={['setting', { changed: isChanged, long: !screen && (kind === 'text' || kind === 'list') }]}
  role="group"
  aria-label={key}
  onfocusin={onvisit}
  bind:this={row}
>
  <div class="words">
    <label for={id} title={key}>{label}</label>
    <p id="{id}-help" class="muted small">
      <Sentence text={sentence(setting.help, choices)} />
      {#if isChanged && kind !== 'nested'}<span class="default">Default: {standard || 'none'}.</span>{/if}
      {#if problem}<span class="problem"><Sentence text={sentence(problem)} /></span>{/if}
    </p>
  </div>
  <div class="control row">
    {#if screen ?? kind === 'nested'}
      {#if kind !== 'nested'}<code>{displayValue(value)}</code>{:else}<span class="muted">
          {entries || 'None'}
        </span>{/if}
      {#if screen}<Button small href={screen[1]}>{screen[0]}</Button>{/if}
      {#if kind === 'nested'}
        <Button small label="Edit {key} in the YAML" onclick={() => onedit(entry?.line ?? Infinity)}>
          YAML
        </Button>
      {/if}
    {:else}
      {#if isChanged}
        <Button
          small
          variant="quiet"
          icon={RotateCcw}
          label="Reset {key}"
          title="Back to the default"
          onclick={reset}
        />
      {/if}
      {#if kind === 'switch'}
        <Switch {label} on={value === true} onchange={(on) => form.set(setting, on)} />
      {:else if kind === 'choice'}
        <select {...control} bind:value={() => displayValue(value), (choice) => form.set(setting, choice)}>
          {#each new Set([...choices, displayValue(value)]) as choice (choice)}<option>
              {choice}
            </option>{/each}
        </select>
      {:else}
        <span class={['field', { unit }]}>
          <input
            {...control}
            class="mono"
            inputmode={kind === 'integer' ? 'numeric' : kind === 'dollars' ? 'decimal' : undefined}
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            placeholder={(kind !== 'list' && standard) || 'not set'}
            bind:value={() => typing ?? displayValue(value), type}
            onblur={() => (typing = undefined)}
          />
          {#if unit}<span class="muted small">{unit}</span>{/if}
        </span>
      {/if}
    {/if}
  </div>
</div>

<style>
  .setting {
    position: relative;
    display: flex;
    align-items: center;
    gap: 6px 12px;
    padding: 8px 14px;
    overflow-wrap: anywhere;
  }

  :global(.setting) + .setting {
    border-top: 1px solid var(--line);
  }

  .changed::before {
    content: '';
    position: absolute;
    inset: 8px auto 8px 0;
    width: 3px;
    border-radius: 0 2px 2px 0;
    background: var(--accent);
  }

  .words {
    flex: 1 1 0;
    min-width: 0;
  }

  label {
    font-weight: 500;
  }

  .default {
    color: var(--accent);
  }

  .problem {
    display: block;
    color: var(--bad);
  }

  .control {
    flex: none;
    justify-content: end;
    gap: 6px;
    min-width: 156px;
  }

  .control :global(:is(input, select, button, a)) {
    scroll-margin-top: 48px;
  }

  .field,
  select {
    position: relative;
    width: 124px;
  }

  .long .control {
    width: 52%;
  }

  .long .field {
    width: calc(100% - 32px);
  }

  input {
    text-overflow: ellipsis;
  }

  .unit input {
    padding-right: 38px;
  }

  .field span {
    position: absolute;
    top: 6px;
    right: 9px;
    pointer-events: none;
  }
</style>
