import { act, api } from '#api';
import { duration } from '#lib/format';
import { toasts } from '#lib/toasts.svelte';

export const runNow = (name: string) =>
  act(async () => {
    const { outcome, status, duration_ms } = await api.runNow(name);
    if (outcome === 'ok') toasts.success(`Ran ${name} in ${duration(duration_ms)}.`);
    else if (outcome === 'failed') toasts.error(`The run of ${name} failed, with status ${status}.`);
    else toasts.error(`The run of ${name} was interrupted.`);
  });

export const pause = (name: string, paused: boolean) => act(() => api.pauseSchedule(name, paused));
