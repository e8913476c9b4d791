import { createContext } from 'svelte';
import type { Status } from '#api';
import type { Live } from './live.svelte';

/** The runtime's status, which the shell reads once for every screen. */
export const [useStatus, shareStatus] = createContext<Live<Status>>();
