// `node:os`, `node:tty` and `node:constants`. They describe the sandbox, and not the machine.

import * as cryptoConstants from 'unenv/node/internal/crypto/constants';
import * as fileConstants from 'unenv/node/internal/fs/constants';
import { dlopen, errno, priority, signals } from 'unenv/node/internal/os/constants';

import { refusals } from '../shared/errors.ts';

const { process, home } = load('node/process');

const os: object = {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { dlopen, errno, priority, signals },
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: 'sandbox', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  endianness: () => 'LE',
  freemem: process.availableMemory,
  getPriority: () => 0,
  homedir: () => home,
  hostname: () => 'localhost',
  loadavg: () => [0, 0, 0],
  machine: () => 'x86_64',
  networkInterfaces: () => ({}),
  platform: () => process.platform,
  release: () => '',
  tmpdir: () => '/tmp',
  totalmem: process.constrainedMemory,
  type: () => 'Linux',
  uptime: process.uptime,
  userInfo: () => ({ uid: -1, gid: -1, username: home.split(/[\\/]/).at(-1), homedir: home, shell: null }),
  version: () => '',
  ...refusals('os', 'setPriority', 'A capability has no process of its own'),
};

const tty = { isatty: () => false, ...refusals('tty', 'ReadStream WriteStream', 'There is no terminal') };

const constants = { ...dlopen, ...errno, ...priority, ...signals, ...fileConstants, ...cryptoConstants };

const group = { constants, os, tty };

export type Group = typeof group;
provide(group);
