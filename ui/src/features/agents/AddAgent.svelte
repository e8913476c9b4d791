<!-- @component The button that adds an agent, and the two dialogs behind it. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { api, type AgentToken, type NewAgent } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import FormDialog from '#components/FormDialog.svelte';
  import TextField from '#components/TextField.svelte';
  import TokenDialog from './TokenDialog.svelte';

  interface Props {
    small?: boolean;
    /** Hides the button only: the token must stay in sight until the owner is done with it. */
    hidden?: boolean;
    onadded?: (issued: AgentToken) => void;
  }

  const { small, hidden, onadded }: Props = $props();

  let draft = $state<Required<NewAgent>>();
  let issued = $state.raw<AgentToken>();

  async function add(agent: NewAgent) {
    issued = await api.addAgent({ ...agent, name: agent.name.trim() });
    onadded?.(issued);
  }
</script>

{#if !hidden}
  <Button
    variant={small ? 'plain' : 'primary'}
    {small}
    icon={small ? undefined : Plus}
    onclick={() => (draft = { name: '', invoke_only: false })}
  >
    Add agent
  </Button>
{/if}

{#if issued}
  <TokenDialog {issued} onclose={() => (issued = undefined)} />
{:else if draft}
  {const agent = $derived(draft)}
  <FormDialog title="Add an agent" verb="Add" work={() => add(agent)} onclose={() => (draft = undefined)}>
    <TextField
      label="Name"
      hint="Up to 20 lower-case letters, digits and hyphens."
      placeholder="claude"
      required
      bind:value={agent.name}
    />
    <Checkbox
      label="Invoke only"
      hint="It can find and call capabilities, and change nothing."
      bind:checked={agent.invoke_only}
    />
  </FormDialog>
{/if}
