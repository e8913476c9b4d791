import CircleAlert from '@lucide/svelte/icons/circle-alert';
import Inbox from '@lucide/svelte/icons/inbox';
import KeyRound from '@lucide/svelte/icons/key-round';
import type { ServerView, Status } from '#api';
import { plural } from '#lib/format';
import { to } from '#lib/router';
import { concernOf, hasBanner, type Concern } from '../../../features/alerts/alerts';

/** First what holds an agent up, then what is broken, and last what can wait. `servers` may not have been read. */
export function concernsOf(status: Status, servers: ServerView[] | undefined): Concern[] {
  const { alerts, grant_requests, unread } = status;
  const requests: Concern = {
    key: 'grants',
    icon: KeyRound,
    tone: 'warn',
    message: `${plural(grant_requests, 'request waits', 'requests wait')} for your approval.`,
    way: { verb: 'Review', href: to.grants, label: 'Review the requests' },
  };
  const messages: Concern = {
    key: 'inbox',
    icon: Inbox,
    tone: 'accent',
    message: `You have ${plural(unread, 'unread message')}.`,
    way: { verb: 'Read', href: to.inbox, label: 'Read the messages' },
  };
  const failure = ({ name }: ServerView): Concern => ({
    key: `server ${name}`,
    icon: CircleAlert,
    tone: 'bad',
    message: `The server \`${name}\` has failed.`,
    way: { verb: 'Details', href: to.server(name), label: `Details of ${name}` },
  });
  const unnamed: Concern = {
    key: 'servers',
    icon: CircleAlert,
    tone: 'bad',
    message: `${plural(status.servers.failed, 'server has', 'servers have')} failed.`,
    way: { verb: 'Details', href: to.servers, label: 'Details of the servers' },
  };
  const failures = servers?.filter(({ state }) => state === 'failed').map(failure);
  return [
    ...(grant_requests > 0 ? [requests] : []),
    ...alerts.filter((alert) => !hasBanner(alert)).map(concernOf),
    ...(failures ?? (status.servers.failed > 0 ? [unnamed] : [])),
    ...(unread > 0 ? [messages] : []),
  ];
}

/** No banner tells of trouble either. */
export const isCalm = ({ alerts, listener, config_problem }: Status) =>
  !alerts.some(hasBanner) && !listener.problem && !config_problem;
