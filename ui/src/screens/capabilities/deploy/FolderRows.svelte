<!-- @component The folders that a capability asks for, a row for each. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { tick } from 'svelte';
  import type { FolderAccess } from '#api';
  import Button from '#components/Button.svelte';
  import Switch from '#components/Switch.svelte';

  let { folders = $bindable(), invalid }: { folders: FolderAccess[]; invalid: boolean | undefined } =
    $props();

  const id = $props.id();
  let group: HTMLElement;

  async function add() {
    folders = [...folders, { path: '', write: false }];
    await tick();
    [...group.querySelectorAll('input')].at(-1)?.focus();
  }

  function remove(index: number) {
    folders = folders.toSpliced(index, 1);
    // The button that had the focus may be gone.
    group.querySelector('button')?.focus();
  }

  function change(index: number, folder: FolderAccess) {
    folders = folders.with(index, folder);
  }
</script>

<div class="folders" role="group" aria-labelledby={id} bind:this={group}>
  <div class="row">
    <span class="title small grow" {id}>Folders</span>
    <Button small variant="quiet" icon={Plus} onclick={add}>Add folder</Button>
  </div>
  {#each folders as { path, write }, index (index)}
    {const name = $derived(`folder ${index + 1}`)}
    <div class="folder">
      <input
        aria-label="Path of {name}"
        aria-describedby="{id}-hint"
        aria-invalid={invalid}
        placeholder="~/Documents/reports"
        title={path}
        autocomplete="off"
        autocapitalize="off"
        spellcheck="false"
        bind:value={() => path, (typed) => change(index, { path: typed, write })}
      />
      <Button small variant="quiet" icon={X} label="Remove {name}" onclick={() => remove(index)} />
      <label class="row small">
        <Switch
          label="May write to {name}"
          on={write}
          onchange={(on) => change(index, { path, write: on })}
        />
        May write
      </label>
    </div>
  {/each}
  <p class="muted small" id="{id}-hint">
    For node:fs. Each is a full path or one from ~, and needs a grant. A relative path in the code starts from
    the first.
  </p>
</div>

<style>
  .folders,
  .folder {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }

  .folder {
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: center;
    margin-bottom: 6px;
  }

  .title {
    font-weight: 500;
  }

  label {
    justify-self: start;
    cursor: pointer;
  }

  p {
    line-height: 1.4;
  }
</style>
