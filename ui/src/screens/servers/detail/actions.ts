import { act, api, kept, type ServerView } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { navigate, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import type { Draft } from './edit';

/** The unsaved edit of a server's settings. */
export const draftOf = (name: string) => kept<Draft>(`server.${name}`, {});

export async function remove({ name }: ServerView): Promise<void> {
  const question = {
    title: `Remove ${name}?`,
    consequence:
      'Calls to its tools will fail. The keys that were stored for it are deleted, with its sign-in, its grants and its log. This cannot be undone.',
    verb: 'Remove',
  };
  if (!(await confirm(question))) return;
  await act(async () => {
    await api.removeServer(name);
    draftOf(name).reset();
    toasts.success(`Removed ${name}.`);
    navigate(to.servers);
  });
}

export const signOut = ({ name }: ServerView) =>
  act(async () => {
    await api.signOutOfServer(name);
    toasts.success(`Signed out of ${name}.`);
  });
