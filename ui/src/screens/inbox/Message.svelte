<!-- @component What one capability sent. It is only ever text, and always stands with the name of its sender. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import Trash from '@lucide/svelte/icons/trash';
  import { act, api, type InboxItem } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Time from '#components/Time.svelte';

  const { item }: { item: InboxItem } = $props();
  const { id, title, read } = $derived(item);
</script>

<li class={{ unread: !read }}>
  <div class="grow">
    <h2>
      {#if !read}<span class="visually-hidden">Unread:</span>{/if}
      {title}
    </h2>
    <p class="from row muted small"><CapabilityLink name={item.capability} /> <Time at={item.at} /></p>
    {#if item.body}<p class="body">{item.body}</p>{/if}
  </div>
  {#if !read}
    <Button
      small
      variant="quiet"
      icon={Check}
      label="Mark read: {title}"
      title="Mark read"
      onclick={() => act(() => api.markRead({ id }))}
    />
  {/if}
  <Button
    small
    variant="quiet"
    icon={Trash}
    label="Delete: {title}"
    title="Delete"
    onclick={() => act(() => api.deleteFromInbox({ id }))}
  />
</li>

<style>
  li {
    position: relative;
    display: flex;
    gap: 2px;
    padding: 10px 8px 10px 30px;
    overflow: hidden;
    overflow-wrap: anywhere;
  }

  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  .unread::before {
    content: '';
    position: absolute;
    top: 16px;
    left: 14px;
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: var(--accent);
  }

  li:not(.unread) h2 {
    font-weight: 500;
  }

  .from {
    white-space: nowrap;
  }

  .body {
    max-width: 90ch;
    margin-top: 6px;
    white-space: pre-wrap;
  }

  li:not(.unread) .body {
    color: var(--muted);
  }
</style>
