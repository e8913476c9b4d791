<script lang="ts">
  import { act } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import TypeMark from '#components/TypeMark.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { navigate, to } from '#lib/router';
  import { announce, deployNew } from '../../features/capabilities/actions';
  import { fromRequest } from '../../features/capabilities/draft';
  import { examples, type Example } from '../../features/examples/examples';
  import AgentSelect from './deploy/AgentSelect.svelte';
  import { newCapability } from './deploy/session.svelte';

  let agent = $state<string>();

  /** What has been deployed on this visit, by example. */
  const deployed = $state<Record<string, string>>({});

  const deploy = (example: Example) =>
    act(async () => {
      const outcome = await deployNew({ ...example, agent });
      if (!outcome) return;
      deployed[example.name] = outcome.capability;
      announce(outcome);
    });

  async function edit(example: Example) {
    const question = {
      title: 'Replace what is in the editor?',
      consequence: 'You have begun a capability there, and have not deployed it.',
      verb: 'Replace',
    };
    if (newCapability.edited && !(await confirm(question))) return;
    newCapability.start(fromRequest({ ...example, agent }));
    navigate(to.deploy);
  }
</script>

<div class="row">
  <p class="muted grow">Each one runs as it is, and is short enough to read.</p>
  <label class="row"><span class="muted">Deploy for</span><AgentSelect prefersAgent bind:agent /></label>
</div>

<ul>
  {#each examples as example (example.name)}
    {const { name } = $derived(example)}
    <li class="stack">
      <div class="row">
        <h2 class="grow">{name}</h2>
        <span class="muted small"><TypeMark type={example.type ?? 'normal'} /></span>
      </div>
      <p class="muted grow">{example.description}</p>
      <div class="tags row">
        <span class="tags row grow">
          {#if deployed[name]}<a class="truncate small" href={to.capability(deployed[name], 'try')}>
              Try {deployed[name]}
            </a>{:else}{#each example.tags as tag (tag)}<Badge>{tag}</Badge>{/each}{/if}
        </span>
        <Button small variant="quiet" label="Edit {name}" onclick={() => edit(example)}>Edit</Button>
        <Button small label="Deploy {name}" disabled={!agent} onclick={() => deploy(example)}>Deploy</Button>
      </div>
    </li>
  {/each}
</ul>

<style>
  label {
    flex: 0 0 230px;
    white-space: nowrap;
  }

  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(280px, 1fr));
    gap: var(--gap);
  }

  li {
    gap: 6px;
    padding: 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  li p {
    min-height: 44px;
  }

  .tags {
    gap: 4px;
  }
</style>
