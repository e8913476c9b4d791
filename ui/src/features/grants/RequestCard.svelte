<script lang="ts">
  import { act, Action, api, type GrantRequest } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import CodeReview from './CodeReview.svelte';
  import Needs from './Needs.svelte';

  const { request }: { request: GrantRequest } = $props();
  const { capability, version, fingerprint, needs } = $derived(request);

  const typed = $state<Record<string, string>>({});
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
    void action.run(async () => {
      const approved = await api.approve({ capability, version, fingerprint, secrets, ...choices });
      toasts.success(`Approved. ${approved.capability} is serving version ${approved.version}.`);
    });
  }
</script>

<form class="stack" aria-label="Request of {capability}" onsubmit={approve}>
  <div>
    <p class="row">
      <CapabilityLink name={capability} tab="source" {version} />
      <Badge tone={request.refused ? 'bad' : 'warn'}>{request.refused ? 'Refused' : 'Waiting'}</Badge>
      <span class="when muted small">Version {version}, <Time at={request.requested_at} /></span>
    </p>
    {#if request.description}<p class="claim muted">Its author says: <q>{request.description}</q></p>{/if}
  </div>

  <Needs {needs} />
  <CodeReview changes={request.changes} />

  {#each newSecrets as name (name)}
    <TextField
      label="Value of {name}"
      hint="It is stored encrypted, and never shown again."
      type="password"
      required
      bind:value={typed[name]}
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
  {#if action.failure}<Notice tone="bad"><Sentence text={action.failure.message} /></Notice>{/if}

  <div class="row">
    <Button variant="primary" submit busy={action.busy}>Approve</Button>
    {#if !request.refused}<Button onclick={() => act(() => api.refuse(capability))}>Refuse</Button>{/if}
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

  form :global(input[type='password']) {
    max-width: 420px;
  }
</style>
