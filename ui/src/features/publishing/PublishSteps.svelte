<!-- @component Asks, waits for Cloudflare, and shows the key. Once under way it cannot be closed, since that would lose the key. -->
<script lang="ts">
  import { Action, api, Live, type Publication } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { curl } from '#lib/curl';
  import { navigate, to } from '#lib/router';
  import PlanSummary from './PlanSummary.svelte';

  interface Props {
    capability: string;
    rotate: boolean;
    /** Set when it is published already, and is to get its latest version. */
    earlier?: Publication;
    onclose: () => void;
  }

  const { capability, rotate, earlier, onclose }: Props = $props();

  const cloudflare = new Live(api.cloudflare);
  const plan = new Live(
    async () => (rotate ? undefined : await api.publishPlan(capability)),
    [api.publishPlan],
  );
  const action = new Action();
  let published = $state.raw<Publication>();
  let follow = $derived(earlier?.follow ?? false);

  let trusts = $state(false);

  const submit = () =>
    action.run(async () => {
      const choice = rotate
        ? { rotate_key: true }
        : { follow, trust_later_versions: follow && trusts, fingerprint: plan.value?.fingerprint };
      published = await api.publish({ capability, ...choice });
    });

  function leave() {
    onclose();
    navigate(to.backends);
  }
</script>

{#if published}
  {const { url, key, problem } = $derived(published)}
  <Dialog wide title="Version {published.version} of {capability} is published" onsubmit={onclose}>
    {#if problem}<Notice tone="warn"><Sentence text={problem} /></Notice>{/if}
    <Copyable text={url} what="the URL" />
    {#if key}
      <p class="muted">Copy its key now. Only its hash is kept, so it cannot be shown again.</p>
      <Copyable text={key} what="the key" />
      <p class="muted">
        Callers send the key as below, in <code>X-Sigil-Key</code>, or in the URL as <code>?sigil_key=</code>.
      </p>
      <Copyable text={curl({ url, token: key })} what="the command" />
    {/if}
    {#snippet actions()}<Button variant="primary" submit>Done</Button>{/snippet}
  </Dialog>
{:else if cloudflare.value?.state === 'not_connected'}
  <Dialog title="Publishing needs a Cloudflare account" oncancel={onclose} onsubmit={leave}>
    <p class="muted">
      A published capability is a Worker of its own, which answers while this machine is off. The Free plan
      will do.
    </p>
    {#snippet actions()}
      <Button onclick={onclose}>Cancel</Button>
      <Button variant="primary" submit>Open Backends</Button>
    {/snippet}
  </Dialog>
{:else if cloudflare.value ?? cloudflare.failure}
  <Dialog
    wide={!rotate}
    title={rotate ? `Make a new key for ${capability}?` : `Publish ${capability}?`}
    oncancel={onclose}
    onsubmit={submit}
  >
    {#if rotate}
      <p class="muted">
        Its present key stops working, and you will have to give its callers the new one. The published
        version stays.
      </p>
    {:else}
      <p class="muted">
        {earlier
          ? `Version ${earlier.version} is published now. Its URL and its key stay as they are.`
          : 'It gets a URL on the internet, and answers anybody who has its key, also while Sigil Console is closed.'}
      </p>
      <Loaded live={plan} what="the plan">
        {#snippet children(shown)}{#if shown}<PlanSummary plan={shown} />{/if}{/snippet}
      </Loaded>
      <Checkbox
        label="Publish later versions too"
        hint="Each deploy of it, or of a dependency, then goes on the internet without asking you."
        bind:checked={follow}
      />
      {#if follow && plan.value?.needs.length}
        <Checkbox
          label="Let those versions read the secrets too"
          hint="Without this, new code still waits until you have read it."
          bind:checked={trusts}
        />
      {/if}
    {/if}
    {#if action.busy}
      <Notice tone="neutral">Waiting until Cloudflare serves it, which can take a minute.</Notice>
    {/if}
    <FailureNotice failure={action.failure} />
    {#snippet actions()}
      <Button onclick={onclose}>Cancel</Button>
      <Button
        variant={rotate ? 'danger' : 'primary'}
        submit
        disabled={!rotate && !plan.value}
        busy={action.busy}
      >
        {rotate ? 'Make a new key' : 'Publish'}
      </Button>
    {/snippet}
  </Dialog>
{/if}
