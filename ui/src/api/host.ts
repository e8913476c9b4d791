import { isTauri } from '@tauri-apps/api/core';
import { BrowserHost } from './hosts/browser';
import type { Host } from './hosts/contract';
import { WindowHost } from './hosts/window';

export const host: Host = isTauri() ? new WindowHost() : new BrowserHost();
