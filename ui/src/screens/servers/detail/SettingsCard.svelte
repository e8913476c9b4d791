<script lang="ts">
  import { untrack } from 'svelte';
  import { Action, api, type ServerDetail } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import SelectField from '#components/SelectField.svelte';
  import TextField from '#components/TextField.svelte';
  import { to } from '#lib/router';
  import { toasts } from '#lib/toasts.svelte';
  import AgentChoice from '../shared/AgentChoice.svelte';
  import { draftOf } from './actions';
  import { agentsAfter, changeBetween, editOf } from './edit';

  const { server, onsaved }: { server: ServerDetail; onsaved: (saved: ServerDetail) => void } = $props();

  const form = untrack(() => draftOf(server.name));
  const draft = $derived(form.value);
  const edit = $derived(editOf(server, draft));
  const action = new Action();

  function save(event: SubmitEvent) {
    event.preventDefault();
    void action.run(async () => {
      onsaved(await api.editServer(server.name, edit));
      form.reset();
      toasts.success(`Saved the settings of ${server.name}.`);
    });
  }
</script>

<Card>
  <form class="stack" aria-label="Settings" onsubmit={save}>
    <div class="fields">
      <AgentChoice
        bind:agents={
          () => agentsAfter(server.agents, draft.agents),
          (chosen) => (draft.agents = changeBetween(server.agents, chosen))
        }
      />
      <TextField
        label="Allow without a grant"
        hint="Tools’ names, in which * stands for any text. Read-only tools never need a grant."
        placeholder="create_*, add_note"
        mono
        bind:value={() => draft.allow ?? server.allow.join(', '), (allow) => (draft.allow = allow)}
      />
      <SelectField
        label="Mode"
        hint="Give each agent its own copy if the server keeps state, as a browser does."
        options={[
          { value: 'shared', label: 'One copy for all agents' },
          { value: 'per_agent', label: 'A copy for each agent' },
        ]}
        bind:value={() => draft.mode ?? server.mode, (mode) => (draft.mode = mode)}
      />
      <SelectField
        label="Type"
        hint="A persistent server is not stopped for being idle. An ephemeral one is the first to make way."
        options={[
          { value: 'normal', label: 'Normal' },
          { value: 'persistent', label: 'Persistent' },
          { value: 'ephemeral', label: 'Ephemeral' },
        ]}
        bind:value={() => draft.type ?? server.type, (type) => (draft.type = type)}
      />
    </div>
    <FailureNotice failure={action.failure} />
    <div class="row">
      <p class="muted small grow">
        Its {server.remote ? 'URL and headers' : 'command and environment'} are in
        <a href={to.setting('mcp.')}>config.yaml</a>.
      </p>
      <Button disabled={!form.edited} onclick={() => form.reset()}>Discard</Button>
      <Button variant="primary" submit disabled={Object.keys(edit).length === 0} busy={action.busy}>
        Save
      </Button>
    </div>
  </form>
</Card>

<style>
  .fields {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(max(260px, 40%), 100%), 1fr));
    align-items: start;
    gap: 16px 24px;
  }
</style>
