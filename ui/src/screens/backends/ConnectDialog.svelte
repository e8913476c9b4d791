<!-- @component Two steps: a token is checked, and then its account and plan are chosen. Only the second stores anything. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { Action, api, type CloudflareView, type TokenVerdict } from '#api';
  import Button from '#components/Button.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Dialog from '#components/Dialog.svelte';
  import Field from '#components/Field.svelte';
  import Notice from '#components/Notice.svelte';
  import Segmented from '#components/Segmented.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import { toasts } from '#lib/toasts.svelte';

  const { view, onclose }: { view: CloudflareView; onclose: () => void } = $props();

  /** Offered while a token is stored, so that the plan can be changed without it. */
  const before = untrack(() => (view.state === 'not_connected' ? undefined : view));
  const mayKeepToken = before !== undefined && before.state !== 'refused';

  let token = $state('');
  let accountId = $state(before?.account_id ?? '');
  let plan = $state<CloudflareView['plan']>(before?.plan ?? 'free');
  let subdomain = $state('');
  let accounts = $state.raw<TokenVerdict['accounts']>();
  /** The fields that the runtime has asked for. */
  const asked = $state({ account_id: false, subdomain: false });
  const action = new Action();
  const fault = $derived(action.failure?.field);

  async function verify() {
    const typedId = asked.account_id ? accountId.trim() : undefined;
    accounts = token === '' ? [] : (await api.verifyToken(token.trim(), typedId)).accounts;
    if (!accounts.some(({ id }) => id === accountId)) accountId = accounts[0]?.id ?? accountId;
  }

  async function connect() {
    await api.connectCloudflare({
      token: token.trim() || undefined,
      account_id: accountId.trim(),
      plan,
      subdomain: subdomain.trim() || undefined,
    });
    toasts.success('Connected to Cloudflare.');
    onclose();
  }

  async function submit() {
    await action.run(accounts ? connect : verify);
    // Asking for a subdomain is a step, and its field says so.
    const isStep = fault === 'subdomain' && !asked.subdomain;
    if (fault === 'account_id' || fault === 'subdomain') asked[fault] = true;
    if (isStep) action.failure = undefined;
  }

  function back() {
    accounts = undefined;
    action.failure = undefined;
  }

  const focus = (element: HTMLElement) => element.focus();
</script>

{#snippet accountField()}
  <TextField
    label="Account id"
    hint="The 32 characters after dash.cloudflare.com/ in the dashboard’s address."
    mono
    required
    aria-invalid={fault === 'account_id' && accountId !== ''}
    bind:value={accountId}
    {@attach focus}
  />
{/snippet}

<Dialog title="Connect Cloudflare" stoppable={!accounts} oncancel={onclose} onsubmit={submit}>
  {#if !accounts}
    <p class="muted">Make an API token on this page:</p>
    <Copyable text={view.token_page} what="the address of the token page" />
    <p class="muted">Give it these permissions:</p>
    <ul>
      {#each view.permissions as permission (permission)}<li>{permission}</li>{/each}
    </ul>
    <TextField
      label="API token"
      hint={mayKeepToken
        ? 'Leave it empty to keep the stored token.'
        : 'It is stored encrypted, and no agent or capability can be given it.'}
      type="password"
      required={!mayKeepToken}
      autofocus
      aria-invalid={fault === 'token'}
      bind:value={token}
    />
    {#if asked.account_id}{@render accountField()}{/if}
  {:else}
    <p class="muted">
      {token === '' ? '' : 'The token is good.'} Connecting uploads nothing.
    </p>
    {#if accounts.length > 0}
      <Field label="Account">
        {#snippet children(control)}
          <select {...control} bind:value={accountId} {@attach focus}>
            {#each accounts ?? [] as { id, name } (id)}<option value={id}>{name}</option>{/each}
          </select>
        {/snippet}
      </Field>
    {:else}
      {@render accountField()}
    {/if}
    <div class="plan">
      <span class="small">Workers plan</span>
      <Segmented
        label="Workers plan"
        options={[
          { value: 'free', label: 'Free' },
          { value: 'paid', label: 'Paid' },
        ]}
        bind:value={plan}
      />
      <p class="muted small">
        A token cannot read this.
        {plan === 'free'
          ? 'Free allows 100 scripts and 10 ms of CPU time a call, and runs worker-pool.'
          : 'Paid allows 500 scripts and 30 s of CPU time a call. The dynamic backend suits it best.'}
      </p>
    </div>
    {#if asked.subdomain}
      <TextField
        label="Subdomain"
        hint="The account has none yet. Choose the label that all its Workers will have before .workers.dev."
        mono
        required
        bind:value={subdomain}
        {@attach focus}
      />
    {/if}
  {/if}
  {#if action.failure}
    <Notice tone={fault === 'account_id' && !accountId ? 'warn' : 'bad'}>
      <Sentence text={action.failure.message} />
    </Notice>
  {/if}
  {#snippet actions()}
    {#if accounts}<Button onclick={back}>Back</Button>{:else}<Button onclick={onclose}>Cancel</Button>{/if}
    <Button variant="primary" submit busy={action.busy}>{accounts ? 'Connect' : 'Continue'}</Button>
  {/snippet}
</Dialog>

<style>
  ul {
    margin-top: -6px;
    padding-left: 16px;
    list-style: disc;
  }

  .plan {
    display: grid;
    justify-items: start;
    gap: 4px;
  }

  .plan span {
    font-weight: 500;
  }
</style>
