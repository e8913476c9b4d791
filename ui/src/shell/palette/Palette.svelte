<!-- @component The command palette, open for as long as it is drawn. -->
<script lang="ts">
  import Search from '@lucide/svelte/icons/search';
  import { tick } from 'svelte';
  import { Live, useStatus } from '#api';
  import Name from '#components/Name.svelte';
  import { Debounced } from '#lib/debounced.svelte';
  import { modal } from '#lib/modal';
  import { pathSegments } from '#lib/router';
  import { actionsOn, capabilitiesFor, VERBS } from './capabilities';
  import { actions, screenCommands, searches, tabCommands, type Command } from './commands';
  import { matching } from './match';
  import { palette } from './palette.svelte';

  const id = $props.id();
  const status = useStatus();
  const [section, name = ''] = pathSegments();
  const here = section === 'capabilities' && name.includes('--') ? name : undefined;

  let typed = $state('');
  const text = $derived(typed.trim());
  const asked = new Debounced(() => text, 60);
  const found = new Live(async () => {
    const text = asked.value;
    return { text, commands: text ? await capabilitiesFor(text, here) : [] };
  }, []);

  const groups = $derived(
    Object.entries({
      'This capability': here ? actionsOn(here, text) : [],
      Screens: matching(text ? [...screenCommands(), ...tabCommands()] : screenCommands(), text),
      Actions: matching(actions(status.value), text),
      Capabilities: text && !found.failure ? (found.value?.commands ?? []) : [],
      Search: text ? searches(text) : [],
    }).filter(([, commands]) => commands.length > 0),
  );
  const all = $derived(groups.flatMap(([, commands]) => commands));
  let pointed = $state(0);
  const cursor = $derived(Math.min(pointed, all.length - 1));

  // Enter waits for the answer to what is typed now, so that it never acts on an earlier one.
  let entered = $state(false);
  $effect(() => {
    if (entered && (found.value?.text === text || found.failure)) void run(all[cursor]);
  });
  $effect(() => document.getElementById(`${id}-${cursor}`)?.scrollIntoView({ block: 'nearest' }));

  async function run(command: Command | undefined) {
    palette.open = false;
    await tick();
    command?.run();
  }

  function press(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === 'ArrowDown') pointed = (cursor + 1) % all.length;
    else if (event.key === 'ArrowUp') pointed = (cursor + all.length - 1) % all.length;
    else if (event.key === 'Enter') entered = true;
    else if (event.key === 'k' && (event.ctrlKey || event.metaKey)) palette.open = false;
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function retype() {
    pointed = 0;
    entered = false;
  }
</script>

<dialog
  aria-label="Command palette"
  {@attach modal}
  onclose={() => (palette.open = false)}
  onclick={({ target, currentTarget }) => target === currentTarget && (palette.open = false)}
>
  <label class="row muted">
    <Search size={16} />
    <input
      role="combobox"
      aria-label="Command"
      aria-expanded="true"
      aria-controls={id}
      aria-activedescendant="{id}-{cursor}"
      aria-autocomplete="list"
      placeholder="Go to a screen, find a capability, or do something"
      autocomplete="off"
      spellcheck="false"
      bind:value={typed}
      oninput={retype}
      onkeydown={press}
    />
  </label>
  <div {id} class="list" role="listbox" aria-label="Commands" tabindex="-1">
    {#each groups as [title, commands] (title)}
      <div role="group" aria-label={title}>
        <p class="muted small" aria-hidden="true">{title}</p>
        {#each commands as command (command.label)}
          {const index = $derived(all.indexOf(command))}
          <!-- svelte-ignore a11y_click_events_have_key_events (the keys go to the combobox) -->
          <div
            id="{id}-{index}"
            class="row"
            role="option"
            tabindex="-1"
            aria-selected={index === cursor}
            aria-label={[command.label, command.note].join(' ').trim()}
            onpointermove={() => (pointed = index)}
            onclick={() => run(command)}
          >
            <command.icon size={15} class="muted" />
            <span class="truncate"><Name name={command.label} /></span>
            <span class="muted truncate grow">{command.note}</span>
          </div>
        {/each}
      </div>
    {/each}
  </div>
  <footer class="row muted small">
    <span class="truncate grow">{found.failure?.message ?? `Before a name: ${VERBS.join(', ')}`}</span>
    <kbd>↑↓</kbd> Move <kbd>↵</kbd> Go <kbd>Esc</kbd> Close
  </footer>
</dialog>

<style>
  dialog {
    width: 600px;
    margin-top: 12vh;
    padding: 0;
  }

  label {
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }

  input {
    height: 46px;
    padding: 0 2px;
    border: none;
    outline: none;
    color: var(--text);
    font-size: 14px;
  }

  .list {
    max-height: min(400px, 76vh - 90px);
    padding: 0 6px 6px;
    overflow-y: auto;
    scroll-padding: 32px 0 6px;
  }

  p {
    padding: 8px 10px 4px;
  }

  [role='option'] {
    gap: 10px;
    height: 34px;
    padding: 0 10px;
    border-radius: var(--radius);
    font-variant-ligatures: none;
    cursor: pointer;
  }

  [aria-selected='true'] {
    background: var(--accent-tint);
  }

  footer {
    gap: 6px;
    padding: 8px 16px;
    border-top: 1px solid var(--line);
  }
</style>
