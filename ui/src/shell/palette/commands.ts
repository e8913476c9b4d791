/** What the palette offers besides capabilities. The screens come from `screens`. */

import Copy from '@lucide/svelte/icons/copy';
import Eraser from '@lucide/svelte/icons/eraser';
import FileUp from '@lucide/svelte/icons/file-up';
import Plus from '@lucide/svelte/icons/plus';
import Power from '@lucide/svelte/icons/power';
import Search from '@lucide/svelte/icons/search';
import SunMoon from '@lucide/svelte/icons/sun-moon';
import { act, api, desktop, type Status } from '#api';
import type { Icon } from '#components/types';
import { navigate, to } from '#lib/router';
import { theme, type Theme } from '#lib/theme.svelte';
import { toasts } from '#lib/toasts.svelte';
import { screenAt, screens } from '../../screens';
import { chooseFile } from '../../screens/capabilities/deploy/open';
import { search } from '../../screens/capabilities/list/search.svelte';
import type { Named } from './match';

export interface Command extends Named {
  icon: Icon;
  run: () => unknown;
}

const parts = [
  { label: 'Examples', href: to.examples, also: 'templates' },
  { label: 'KV data', href: to.stores, also: 'stores keys' },
  { label: 'Databases', href: to.databases, also: 'd1 sql sqlite tables query' },
  { label: 'Trash', href: to.trash, also: 'restore removed' },
  { label: 'Pools and routes', href: to.pools },
  { label: 'Where prompts go', href: to.privacy, also: 'privacy hosted models' },
  { label: 'All breakers', href: to.breakerList, also: 'reset hold' },
  { label: 'Audit log', href: to.audit() },
  { label: 'General', href: to.general, also: 'export import login tray meaning' },
];

const keywords: Record<string, string> = {
  [to.overview]: 'slots home',
  [to.servers]: 'mcp tools',
  [to.schedules]: 'cron runs timer pause',
  [to.inbox]: 'notifications messages unread',
  [to.traffic]: 'calls requests failures',
  [to.evictions]: 'page-ins timeline',
  [to.models]: 'upstreams',
  [to.usage]: 'tokens cost spending dollars caps',
  [to.breakers]: 'layers cache schemas',
  [to.agents]: 'connect clients tokens sharing certificates',
  [to.backends]: 'cloudflare published',
  [to.settings]: 'config yaml',
};

export function screenCommands(): Command[] {
  return screens.map(({ label, href, icon }) => ({
    label,
    icon,
    also: keywords[href],
    run: () => navigate(href),
  }));
}

export function tabCommands(): Command[] {
  return parts.map(({ href, ...named }) => {
    const { label: note, icon } = screenAt(href.split('/').slice(1));
    return { ...named, note, icon, run: () => navigate(href) };
  });
}

export function actions(status: Status | undefined): Command[] {
  const url = status?.listener.url;
  const copy = (what: string, path = ''): Command[] => {
    if (!url) return [];
    const run = async () => {
      await navigator.clipboard.writeText(url + path);
      toasts.success(`Copied ${what}.`);
    };
    return [{ label: `Copy ${what}`, note: url + path, icon: Copy, run: () => act(run) }];
  };
  const appear = (choice: Theme, label: string): Command => ({
    label,
    also: 'theme mode',
    icon: SunMoon,
    run: () => (theme.choice = choice),
  });
  const clearCache = async () => {
    await api.clearCache();
    toasts.success('Cleared the cache.');
  };
  return [
    { label: 'New capability', also: 'deploy write', icon: Plus, run: () => navigate(to.deploy) },
    { label: 'Deploy a file…', also: 'open', icon: FileUp, run: chooseFile },
    { label: 'Add a server…', also: 'mcp new', icon: Plus, run: () => navigate(to.addServer) },
    { label: 'Import servers…', also: 'mcp clients', icon: FileUp, run: () => navigate(to.importServers()) },
    ...copy('the proxy address'),
    ...copy('the MCP address', '/mcp'),
    ...copy('the metrics address', '/metrics'),
    ...copy('the OpenAPI address', '/_api/openapi.json'),
    { label: 'Clear the cache', icon: Eraser, run: () => act(clearCache) },
    appear('light', 'Light appearance'),
    appear('dark', 'Dark appearance'),
    appear('system', 'System appearance'),
    ...(desktop ? [{ label: 'Quit Sigil Console', icon: Power, run: desktop.quit }] : []),
  ];
}

/** Hands the text to a screen's own search. */
export function searches(text: string): Command[] {
  const inList = () => {
    search.filter({ text, agent: undefined, type: undefined, resident: undefined });
    navigate(to.capabilities);
  };
  return [
    { label: 'Search capabilities', run: inList },
    { label: 'Search traffic', run: () => navigate(to.calls({ q: text })) },
    { label: 'Search settings', run: () => navigate(to.setting(text)) },
  ].map((command) => ({ ...command, note: text, icon: Search }));
}
