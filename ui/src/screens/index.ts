import Activity from '@lucide/svelte/icons/activity';
import ArrowRightLeft from '@lucide/svelte/icons/arrow-right-left';
import Bot from '@lucide/svelte/icons/bot';
import Braces from '@lucide/svelte/icons/braces';
import CalendarClock from '@lucide/svelte/icons/calendar-clock';
import ChartColumn from '@lucide/svelte/icons/chart-column';
import Cloud from '@lucide/svelte/icons/cloud';
import Inbox from '@lucide/svelte/icons/inbox';
import KeyRound from '@lucide/svelte/icons/key-round';
import LayoutGrid from '@lucide/svelte/icons/layout-grid';
import Server from '@lucide/svelte/icons/server';
import Settings2 from '@lucide/svelte/icons/settings-2';
import Waypoints from '@lucide/svelte/icons/waypoints';
import Zap from '@lucide/svelte/icons/zap';
import type { Component } from 'svelte';
import type { Status } from '#api';
import type { Icon, Tone } from '#components/types';
import { to } from '#lib/router';
import { isModelAlert } from '../features/alerts/alerts';
import AgentsScreen from './agents/AgentsScreen.svelte';
import BackendsScreen from './backends/BackendsScreen.svelte';
import BreakersScreen from './breakers/BreakersScreen.svelte';
import CapabilitiesScreen from './capabilities/CapabilitiesScreen.svelte';
import EvictionsScreen from './evictions/EvictionsScreen.svelte';
import GrantsScreen from './grants/GrantsScreen.svelte';
import InboxScreen from './inbox/InboxScreen.svelte';
import ModelsScreen from './models/ModelsScreen.svelte';
import OverviewScreen from './overview/OverviewScreen.svelte';
import SchedulesScreen from './schedules/SchedulesScreen.svelte';
import ServersScreen from './servers/ServersScreen.svelte';
import { draft } from './settings/draft.svelte';
import SettingsScreen from './settings/SettingsScreen.svelte';
import TrafficScreen from './traffic/TrafficScreen.svelte';
import UsageScreen from './usage/UsageScreen.svelte';

export interface Screen {
  label: string;
  href: string;
  icon: Icon;
  component: Component;
  /** Things there that are under way, or want the owner's attention. */
  badge?: { count: (status: Status) => number; tone: Tone; meaning: string };
}

const overview: Screen = {
  label: 'Overview',
  href: to.overview,
  icon: LayoutGrid,
  component: OverviewScreen,
};

/** The navigation, in the order of an owner's questions. */
export const groups: { title?: string; screens: Screen[] }[] = [
  { screens: [overview] },
  {
    title: 'For you',
    screens: [
      {
        label: 'Inbox',
        href: to.inbox,
        icon: Inbox,
        component: InboxScreen,
        badge: { count: (status) => status.unread, tone: 'accent', meaning: 'unread' },
      },
      {
        label: 'Grants and secrets',
        href: to.grants,
        icon: KeyRound,
        component: GrantsScreen,
        badge: { count: (status) => status.grant_requests, tone: 'warn', meaning: 'waiting' },
      },
    ],
  },
  {
    title: 'What runs',
    screens: [
      {
        label: 'Capabilities',
        href: to.capabilities,
        icon: Braces,
        component: CapabilitiesScreen,
        badge: { count: (status) => status.deploys.length, tone: 'accent', meaning: 'being deployed' },
      },
      {
        label: 'Servers',
        href: to.servers,
        icon: Server,
        component: ServersScreen,
        badge: {
          count: ({ servers, alerts }) =>
            servers.failed + alerts.filter(({ code }) => code === 'server_sign_in').length,
          tone: 'warn',
          meaning: 'failed, or to sign in to',
        },
      },
      {
        label: 'Schedules',
        href: to.schedules,
        icon: CalendarClock,
        component: SchedulesScreen,
        badge: {
          count: (status) => status.alerts.filter(({ code }) => code === 'schedule_failing').length,
          tone: 'warn',
          meaning: 'failing',
        },
      },
      {
        label: 'Models',
        href: to.models,
        icon: Waypoints,
        component: ModelsScreen,
        badge: {
          count: (status) => status.alerts.filter(isModelAlert).length,
          tone: 'warn',
          meaning: 'alerts',
        },
      },
    ],
  },
  {
    title: 'What happened',
    screens: [
      { label: 'Traffic', href: to.traffic, icon: Activity, component: TrafficScreen },
      {
        label: 'Breakers',
        href: to.breakers,
        icon: Zap,
        component: BreakersScreen,
        badge: { count: (status) => status.open_breakers, tone: 'bad', meaning: 'open' },
      },
      { label: 'Evictions', href: to.evictions, icon: ArrowRightLeft, component: EvictionsScreen },
      { label: 'Usage', href: to.usage, icon: ChartColumn, component: UsageScreen },
    ],
  },
  {
    title: 'Setup',
    screens: [
      { label: 'Agents', href: to.agents, icon: Bot, component: AgentsScreen },
      { label: 'Backends', href: to.backends, icon: Cloud, component: BackendsScreen },
      {
        label: 'Settings',
        href: to.settings,
        icon: Settings2,
        component: SettingsScreen,
        badge: { count: () => Number(draft.edited), tone: 'accent', meaning: 'unsaved edit' },
      },
    ],
  },
];

export const screens = groups.flatMap((group) => group.screens);

export function screenAt([first]: string[]): Screen {
  return screens.find(({ href }) => href === `#/${first ?? ''}`) ?? overview;
}
