<script lang="ts">
  import CheckCheck from '@lucide/svelte/icons/check-check';
  import Inbox from '@lucide/svelte/icons/inbox';
  import { act, api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import Pager from '#components/Pager.svelte';
  import { confirm } from '#lib/confirm.svelte';
  import { count, plural } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { to } from '#lib/router';
  import Message from './Message.svelte';

  const PAGE = 50;
  const pages = new Pagination<number>();

  /** The newest that the owner has been shown. What arrives after it is neither marked nor cleared with the rest. */
  let newest = 0;

  const inbox = new Live(async () => {
    const before = pages.cursor;
    // One more than is shown tells whether there is a next page.
    const page = await api.inbox({ before, limit: PAGE + 1 });
    if (before === undefined) newest = page.items[0]?.id ?? 0;
    else if (page.items.length === 0 && before === pages.cursor) pages.back();
    return page;
  }, [api.inbox]);

  const markAllRead = () => act(() => api.markRead({ up_to: newest }));

  async function clear() {
    const selection = { up_to: newest };
    const question = {
      title: 'Clear the inbox?',
      consequence: 'Its messages are deleted for good, whether or not you have read them.',
      verb: 'Clear',
    };
    if (await confirm(question)) await act(() => api.deleteFromInbox(selection));
  }
</script>

<Page title="Inbox">
  {#snippet actions()}
    {#if inbox.value?.total}
      {const { total, unread } = $derived(inbox.value)}
      <span class="muted small">{plural(total, 'message')}, {count(unread)} unread</span>
      <Button icon={CheckCheck} disabled={unread === 0} onclick={markAllRead}>Mark all read</Button>
      <Button onclick={clear}>Clear</Button>
    {/if}
  {/snippet}

  <Card flush fill>
    <Loaded live={inbox} what="the inbox">
      {#snippet children({ items })}
        {const last = $derived(items.length > PAGE ? items[PAGE - 1] : undefined)}
        {#if items.length > 0}
          <ol aria-label="Messages">
            {#each items.slice(0, PAGE) as item (item.id)}<Message {item} />{/each}
          </ol>
        {:else}
          <Empty
            icon={Inbox}
            title="The inbox is empty"
            text="A capability with the binding NOTIFY can write to you here, such as with the result of a scheduled run."
          >
            <Button href={to.examples}>See the examples</Button>
          </Empty>
        {/if}
        <Pager
          {pages}
          summary="Page {pages.index + 1}, newest first"
          onnext={last && (() => pages.forward(last.id))}
        />
      {/snippet}
    </Loaded>
  </Card>
</Page>
