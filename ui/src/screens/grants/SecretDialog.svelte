<script lang="ts">
  import { api } from '#api';
  import FormDialog from '#components/FormDialog.svelte';
  import Notice from '#components/Notice.svelte';
  import SecretField from '#components/SecretField.svelte';
  import TextField from '#components/TextField.svelte';
  import { toasts } from '#lib/toasts.svelte';

  interface Props {
    /** The secret to set. Absent, the owner names it. */
    replacing: string | undefined;
    existing: string[];
    onclose: () => void;
  }

  const { replacing, existing, onclose }: Props = $props();

  let typedName = $state('');
  let value = $state('');
  const name = $derived(replacing ?? typedName.trim());
  const exists = $derived(existing.includes(name));

  async function save() {
    await api.setSecret(name, value);
    toasts.success(`Saved ${name}.`);
  }
</script>

<FormDialog
  title={replacing ? `${exists ? 'Replace' : 'Set'} ${replacing}` : 'Add a secret'}
  verb={exists ? 'Replace' : 'Save'}
  work={save}
  {onclose}
>
  {#if !replacing}
    <TextField
      label="Name"
      hint="A capability asks for it with the binding SECRET:NAME@HOST, or SECRET:NAME to read it."
      placeholder="API_KEY"
      mono
      required
      bind:value={typedName}
    />
  {/if}
  <SecretField label="Value" hint="It is stored encrypted, and never shown again." required bind:value />
  {#if exists}
    <Notice tone={replacing ? 'neutral' : 'warn'}>
      The old value of {name} is lost, and whatever uses it gets the new one at once.
    </Notice>
  {/if}
</FormDialog>
