import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

export interface Registry {
  url: string;
  /** A package of one ES module. It becomes `latest`. */
  publish: (name: string, version: string, code: string) => void;
  /** A real package, as npm has installed it for the UI. */
  publishInstalled: (name: string) => void;
  /** Downloads wait until the function that this returns is called. */
  holdDownloads: () => () => void;
  close: () => void;
}

/** An npm registry on loopback. */
export async function startRegistry(): Promise<Registry> {
  const versions = new Map<string, Record<string, object>>();
  const files = new Map<string, Buffer | string>();
  let held = Promise.resolve();

  const server = createServer(({ url: path = '' }, response) => {
    const file = files.get(path);
    const answer = () => void response.writeHead(file ? 200 : 404).end(file);
    if (path.endsWith('.tgz')) void held.then(answer);
    else answer();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function publishFolder(folder: string) {
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as {
      name: string;
      version: string;
    };
    const { name, version } = manifest;
    const tarball = execFileSync('tar', ['-czf', '-', '-C', dirname(folder), basename(folder)]);
    const path = `/${name}/-/${version}.tgz`;
    const dist = {
      tarball: url + path,
      integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
    };
    versions.set(name, { ...versions.get(name), [version]: { ...manifest, dist } });
    files.set(path, tarball);
    files.set(`/${name}`, JSON.stringify({ 'dist-tags': { latest: version }, versions: versions.get(name) }));
  }

  return {
    url,
    publish(name, version, code) {
      const folder = mkdtempSync(join(tmpdir(), 'sigil-package-'));
      try {
        writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version, type: 'module' }));
        writeFileSync(join(folder, 'index.js'), code);
        publishFolder(folder);
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
    publishInstalled: (name) => publishFolder(resolve(import.meta.dirname, '../../node_modules', name)),
    holdDownloads() {
      let release: () => void;
      held = new Promise((done) => (release = done));
      return () => release();
    },
    close: () => server.close().closeAllConnections(),
  };
}
