<!-- @component Whose capability it will be. Left unset, the owner's. -->
<script lang="ts">
  import type { HTMLSelectAttributes } from 'svelte/elements';
  import { api, Live } from '#api';
  import { OWNER } from '../../../features/capabilities/names';

  interface Props extends HTMLSelectAttributes {
    agent: string | undefined;
    /** Left unset, it is the first agent that can deploy, if there is one. */
    prefersAgent?: boolean;
  }

  let { agent = $bindable(), prefersAgent, ...rest }: Props = $props();

  const agents = new Live(api.agents);
  const names = $derived(new Set([...(agents.value ?? []).map((view) => view.agent), OWNER, agent ?? OWNER]));

  $effect(() => {
    if (!prefersAgent) agent ??= OWNER;
    else if (agents.value || agents.failure) {
      agent ??= agents.value?.find(({ revoked, invoke_only }) => !revoked && !invoke_only)?.agent ?? OWNER;
    }
  });
</script>

<select {...rest} value={agent ?? OWNER} onchange={({ currentTarget }) => (agent = currentTarget.value)}>
  {#each names as name (name)}<option value={name}>{name}</option>{/each}
</select>
