<script lang="ts">
  import { Action, api, type GrantRequest } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import SecretField from '#components/SecretField.svelte';
  import Time from '#components/Time.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import CodeReview from './CodeReview.svelte';
  import Needs from './Needs.svelte';
  import { requestKey, typedSecrets } from './typed.svelte';

  const { request }: { request: GrantRequest } = $props();
  const { capability, version, fingerprint, needs } = $derived(request);

  const key = $derived(requestKey(request));
  const typed = $derived(typedSecrets[key] ?? {});
  const verdict = $derived(request.serving ? 'Lacks a grant' : request.refused ? 'Refused' : 'Waiting');
  const newSecrets = $derived([...new Set(needs.flatMap(({ new_secret }) => new_secret ?? []))]);
  const agent = $derived(capability.split('--')[0]);
  // The owner's own code is never asked about twice.
  const offers = (access: string, holder?: string) =>
    agent !== 'owner' &&
    needs.some((need) => need.secret_access === access && need.capability === (holder ?? need.capability));
  const choices = $state({ trust_later_versions: false, all_capabilities: false });
  const action = new Action();

  function approve(event: SubmitEvent) {
    event.preventDefault();
    const secrets = Object.fromEntries(newSecrets.map((name) => [name, typed[name] ?? '']));
    const approval = { capability, version, fingerprint, secrets, ...choices };
    void answer(async () => {
      const approved = await api.approve(approval);
      toasts.success(
        approved.status === 'waiting'
          ? `Approved. Version ${approved.version} of ${approved.capability} still waits for a grant.`
          : `Approved. ${approved.capability} is serving version ${approval.version}.`,
      );
    });
  }

  async function dismiss() {
    const question = {
      title: `Dismiss the request of ${capability}?`,
      consequence: `Version ${version} is dropped. If no other version serves, the capability goes to the trash.`,
      verb: 'Dismiss',
    };
    const asked = [capability, version] as const;
    if (await confirm(question)) await answer(() => api.dismiss(...asked));
  }

  function answer(work: () => Promise<unknown>) {
    const answered = key;
    return action.run(async () => {
      await work();
      typedSecrets[answered] = undefined;
    });
  }
</script>

<form class="stack" aria-label="Request of {capability}" onsubmit={approve}>
  <div>
    <p class="row">
      <CapabilityLink name={capability} tab="source" {version} />
      <Badge tone={request.refused ? 'bad' : 'warn'}>{verdict}</Badge>
      <span class="when muted small">Version {version}, <Time at={request.requested_at} /></span>
    </p>
    {#if request.description}<p class="claim muted">Its author says: <q>{request.description}</q></p>{/if}
  </div>

  <Needs {needs} />
  <CodeReview changes={request.changes} />

  {#each newSecrets as name (name)}
    <SecretField
      label="Value of {name}"
      hint="It is stored encrypted, and never shown again."
      required
      bind:value={() => typed[name], (value) => (typedSecrets[key] = { ...typed, [name]: value ?? '' })}
    />
  {/each}
  {#if offers('sealed')}
    <Checkbox
      label="Allow this for all of {agent}’s capabilities"
      hint="They use the sealed secret with the same hosts, without asking. One that is made public still asks."
      bind:checked={choices.all_capabilities}
    />
  {/if}
  {#if offers('readable', capability)}
    <Checkbox
      label="Trust later versions"
      hint="Whatever code {agent} deploys next, here or in a dependency, may read the secret too, without asking."
      bind:checked={choices.trust_later_versions}
    />
  {/if}
  <FailureNotice failure={action.failure} />

  <div class="row">
    <Button variant="primary" submit busy={action.busy}>Approve</Button>
    {#if !request.refused}
      <Button disabled={action.busy} onclick={() => answer(() => api.refuse(capability, version))}>
        Refuse
      </Button>
    {:else if !request.serving}
      <Button disabled={action.busy} onclick={dismiss}>Dismiss…</Button>
    {/if}
    <Button variant="quiet" href={to.capability(capability, 'source', version)}>Read its code</Button>
  </div>
</form>

<style>
  form {
    padding: 14px;
    overflow-wrap: anywhere;
  }

  form:not(:last-child) {
    border-bottom: 1px solid var(--line);
  }

  .when {
    flex: none;
    margin-left: auto;
  }

  .claim {
    max-height: 4.5em;
    overflow: hidden;
  }

  form :global(textarea) {
    max-width: 420px;
  }
</style>
