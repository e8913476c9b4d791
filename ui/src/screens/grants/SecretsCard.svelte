<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Trash from '@lucide/svelte/icons/trash';
  import { act, api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Name from '#components/Name.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import Table from '#components/Table.svelte';
  import Time from '#components/Time.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { query, replaceUrl, to } from '#lib/router';
  import SecretDialog from './SecretDialog.svelte';

  const secrets = new Live(api.secrets);
  let editing = $state.raw<{ replacing?: string }>();

  $effect(() => {
    const { secret } = query();
    if (!secret) return;
    editing = { replacing: secret };
    replaceUrl(to.grants);
  });

  const places = {
    keychain: 'Encrypted, with the key in the system’s keychain',
    file: 'Encrypted, with the key in a file',
  };
  const store = $derived(secrets.value?.key_store);

  async function remove(name: string) {
    const question = {
      title: `Delete ${name}?`,
      consequence: 'Its value cannot be brought back.',
      verb: 'Delete',
    };
    if (await confirm(question)) await act(() => api.deleteSecret(name));
  }
</script>

<Card title="Secrets" note={store ? places[store] : undefined} flush>
  {#snippet actions()}<Button small icon={Plus} onclick={() => (editing = {})}>Add secret</Button>{/snippet}
  <Loaded live={secrets} what="the secrets">
    {#snippet children({ items, notice })}
      {#if notice}<Notice banner tone="neutral"><Sentence text={notice} /></Notice>{/if}
      {#if items.length > 0}
        <Table
          label="Secrets"
          columns={[
            { label: 'Name', width: '34%' },
            { label: 'Used by' },
            { label: 'Set', width: 110, end: true },
            { label: 'Actions', width: 130, unlabelled: true },
          ]}
          {items}
          key={({ name }) => name}
        >
          {#snippet row({ name, granted_to, used_as, updated_at })}
            <td class="mono" title={name}><Name {name} /></td>
            {#if used_as}<td class="wrap" title="It cannot be granted or deleted.">
                The app, as {used_as}
              </td>{:else}
              <td class={['wrap', { muted: granted_to.length === 0 }]}>
                {granted_to.join(', ') || 'Nobody'}
              </td>{/if}
            <td class="end muted"><Time at={updated_at} /></td>
            <td class="end">
              <Button small label="Replace {name}" onclick={() => (editing = { replacing: name })}>
                Replace
              </Button>
              <Button
                small
                variant="quiet"
                icon={Trash}
                label="Delete {name}"
                disabled={!!used_as}
                onclick={() => remove(name)}
              />
            </td>
          {/snippet}
        </Table>
      {:else}
        <Empty
          title="No secrets yet"
          text="Type them here, so that they never pass through an agent’s chat."
        />
      {/if}
    {/snippet}
  </Loaded>
</Card>

{#if editing}
  <SecretDialog
    replacing={editing.replacing}
    existing={secrets.value?.items.map(({ name }) => name) ?? []}
    onclose={() => (editing = undefined)}
  />
{/if}
