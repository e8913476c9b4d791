<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import { untrack } from 'svelte';
  import { api, Live, useStatus, type CapabilityDetail } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Card from '#components/Card.svelte';
  import Time from '#components/Time.svelte';
  import TypeMark from '#components/TypeMark.svelte';
  import { count } from '#lib/format';
  import { revealed } from '#lib/revealed';
  import { to } from '#lib/router';
  import CapabilityBadge from '../../../features/capabilities/CapabilityBadge.svelte';
  import { localLimits } from '../../../features/capabilities/limits';
  import { fullName, storeName } from '../../../features/capabilities/names';
  import FolderBadge from '../../../features/grants/FolderBadge.svelte';
  import DescriptionForm from './DescriptionForm.svelte';
  import { labelsOf } from './labels';
  import { cacheText, megabytes, payloadText, seconds } from './settings';

  const { capability }: { capability: CapabilityDetail } = $props();

  const MAX_LISTED = 8;

  let editing = $state(untrack(() => labelsOf(capability).edited));
  const status = useStatus();
  const config = new Live(api.config);
  const isLocal = $derived(status.value?.backend === 'local');
  const usual = $derived(isLocal && config.value ? localLimits(config.value) : {});
  const databases = $derived(
    isLocal ? capability.bindings.flatMap((binding) => /^D1:(.+)/.exec(binding)?.[1] ?? []) : [],
  );
</script>

{#snippet list(label: string, items: string[], look: 'badge' | 'link')}
  {#if items.length > 0}
    <dt>{label}</dt>
    <dd class="several">
      {#each new Set(look === 'link' ? items.slice(0, MAX_LISTED) : items) as item (item)}
        {#if look === 'link'}<CapabilityLink name={fullName(item, capability.agent)} />{:else}<Badge>
            {item}
          </Badge>{/if}
      {/each}
      {#if look === 'link' && items.length > MAX_LISTED}
        <a href={to.capability(capability.capability, 'dependencies')}>All {count(items.length)}</a>
      {/if}
    </dd>
  {/if}
{/snippet}

{#snippet time(label: string, at: number | string | null | undefined)}
  {#if at}
    <dt>{label}</dt>
    <dd><Time {at} /></dd>
  {/if}
{/snippet}

{#snippet limit(label: string, own: string | undefined, otherwise: string | undefined)}
  {#if own ?? otherwise}
    <dt>{label}</dt>
    <dd>
      {#if own}{own}{:else}{otherwise} <span class="muted">by default</span>{/if}
    </dd>
  {/if}
{/snippet}

<Card title="About" fill prose>
  {#snippet actions()}
    <Button
      small
      variant="quiet"
      icon={Pencil}
      label="Change the description and tags"
      onclick={() => (editing = true)}
    />
  {/snippet}
  {#if editing}
    <DescriptionForm {capability} onclose={() => (editing = false)} />
  {:else if capability.description}<p>{capability.description}</p>{/if}
  <dl>
    <dt>State</dt>
    <dd><CapabilityBadge item={capability} /></dd>
    <dt>Type</dt>
    <dd><TypeMark type={capability.type} /></dd>
    <dt>Callers</dt>
    <dd>
      <a href={to.capability(capability.capability, 'access')}>
        {capability.public ? 'Every agent' : `Only ${capability.agent}`}{capability.hook
          ? ', and its hook'
          : ''}
      </a>
    </dd>
    {#if capability.schedule}
      <dt>Schedule</dt>
      <dd>
        <a class="mono" href={to.capability(capability.capability, 'schedule')}>{capability.schedule.cron}</a>
      </dd>
    {/if}
    <dt>Calls</dt>
    <dd>
      {count(capability.access_count)} ·
      <a href={to.calls({ target: capability.capability })}>Recent calls</a>
    </dd>
    {@render time('Last active', capability.last_access)}
    {@render time('Deployed', capability.updated_at)}
    {@render time('Created', capability.created_at)}
    {@render time('Expires', capability.expires_at)}
    {@render limit('Timeout', seconds(capability.timeout), usual.timeout)}
    {@render limit('CPU time', seconds(capability.cpu_time), usual.cpu_time)}
    {@render limit('Memory', megabytes(capability.memory_mb), megabytes(usual.memory_mb))}
    {#if capability.cache}
      <dt>Cache</dt>
      <dd>{cacheText(capability.cache)}</dd>
    {/if}
    {#if capability.fallback}
      {const { capability: other, pool, answer, status: code } = $derived(capability.fallback)}
      <dt>Fallback</dt>
      <dd class="brief">
        {#if other}
          <CapabilityLink name={fullName(other, capability.agent)} />
        {:else if pool}
          The pool {pool}
        {:else}
          {code ?? 200} <code>{JSON.stringify(answer)}</code>
        {/if}
      </dd>
    {/if}
    {#if capability.payload}
      <dt>Payload</dt>
      <dd class="brief">{payloadText(capability.payload)}</dd>
    {/if}
    {#if capability.packages.length > 0}
      <dt>Packages</dt>
      <dd class="lines">
        {#each capability.packages as label (label)}<code>{label}</code>{/each}
      </dd>
    {/if}
    {#if capability.folders.length > 0}
      <dt>Folders</dt>
      <dd class="lines">
        {#each capability.folders as { path, write } (path)}
          <span><code>{revealed(path)}</code> <FolderBadge {write} /></span>
        {/each}
      </dd>
    {/if}
    {@render list('Bindings', capability.bindings, 'badge')}
    {#if databases.length > 0}
      <dt>Databases</dt>
      <dd class="lines">
        {#each databases as database (database)}
          {const name = $derived(storeName(capability.agent, database))}
          <a href={to.database(name)}>{name}</a>
        {/each}
      </dd>
    {/if}
    {@render list('Hosts', capability.hosts, 'badge')}
    {@render list('Requires', capability.requires, 'link')}
    {@render list('Required by', capability.required_by, 'link')}
    {@render list('Tags', capability.tags, 'badge')}
  </dl>
</Card>

<style>
  p {
    overflow-wrap: anywhere;
  }

  dl {
    display: grid;
    grid-template-columns: 76px minmax(0, 1fr);
    gap: 8px;
    line-height: 20px;
  }

  dt {
    color: var(--muted);
  }

  .brief {
    display: -webkit-box;
    overflow: hidden;
    overflow-wrap: anywhere;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 4;
    line-clamp: 4;
  }

  .lines {
    display: grid;
    justify-items: start;
    gap: 4px;
    overflow-wrap: anywhere;
  }

  .lines code {
    white-space: pre-wrap;
  }

  .several {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }

  .several > :global(a) {
    flex-basis: 100%;
  }
</style>
