import { act, api, forget, type AgentToken, type AgentView } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { plural } from '#lib/format';
import { holdingScreen } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';

export async function rotate(
  { agent, revoked }: AgentView,
  show: (issued: AgentToken) => void,
): Promise<void> {
  const question = {
    title: `Rotate the token of ${agent}?`,
    consequence:
      'Its present token stops working at once. A connected client gets the new one by itself; give it to anything else.',
    verb: 'Rotate',
  };
  if (revoked || (await confirm(question)))
    await act(async () => show(await holdingScreen(api.rotateToken(agent))));
}

export async function revoke({ agent }: AgentView): Promise<void> {
  const question = {
    title: `Revoke the token of ${agent}?`,
    consequence: 'The agent is locked out until you give it a new token. Its capabilities stay.',
    verb: 'Revoke',
  };
  if (await confirm(question)) await act(() => api.revokeToken(agent));
}

export async function remove({ agent, capabilities }: AgentView): Promise<void> {
  const owned = capabilities > 0 ? `${plural(capabilities, 'capability', 'capabilities')}, ` : '';
  const question = {
    title: `Remove ${agent} for good?`,
    consequence: `All that it has is deleted, and cannot be restored: ${owned}its KV data, its databases and its trash. To lock it out and keep them, revoke its token instead.`,
    verb: 'Remove',
  };
  if (!(await confirm(question))) return;
  await act(async () => {
    await api.removeAgent(agent);
    // A later agent of this name must not be offered them. An edit of code stays, and Capabilities lists it.
    for (const prefix of [`try/${agent}--`, `labels/${agent}--`, `sql/${agent}/`]) forget(prefix);
    toasts.success(`Removed ${agent}.`);
  });
}
