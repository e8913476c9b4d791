// Ordinary scripts, and their workers.dev switch.

import { z } from 'zod';

import { idFor, type Script, type Scripts } from '../account.ts';
import { fail, success } from './envelope.ts';
import { bodyOf, type Call, type Route } from './route.ts';
import { scheduleRoutes } from './schedules.ts';
import { secretRoutes } from './secrets.ts';
import { receiveUpload } from './upload.ts';

export function describe({ name, upload, createdOn, modifiedOn }: Script) {
  return {
    id: name,
    etag: upload.etag,
    tag: idFor(name + createdOn),
    tags: upload.tags.length > 0 ? upload.tags : null,
    created_on: createdOn,
    modified_on: modifiedOn,
    handlers: ['fetch'],
    compatibility_date: upload.compatibility_date,
  };
}

/** Those that pass `?tags=a:yes,b:no`. */
export function filtered(scripts: Scripts, query: URLSearchParams): Script[] {
  const terms = (query.get('tags') ?? '').split(',').filter((term) => term !== '');
  const rules = terms.map((term) => /^(.+):(yes|no)$/.exec(term) ?? fail(100134));
  return [...scripts.values()].filter(({ upload }) =>
    rules.every(([, tag = '', wanted]) => upload.tags.includes(tag) === (wanted === 'yes')),
  );
}

async function upload(call: Call) {
  const { account, script: name } = call;
  if (account.settings.subdomain === null) fail(10063);
  const received = await receiveUpload(call, 10);
  if (!account.scripts.has(name) && account.scripts.size >= account.quota) {
    account.quotaRefusals += 1;
    fail(10037, `You have exceeded the limit of ${account.quota} Workers on your account.`);
  }
  return success({ ...describe(account.put(account.scripts, name, received)), startup_time_ms: 1 });
}

function existing({ account, script }: Call): Script {
  return account.scripts.get(script) ?? fail(10007);
}

function setEnabled(call: Call, enabled: boolean) {
  const script = existing(call);
  if (script.apiLag-- > 0) fail(10007);
  if (enabled && script.name.length > 63) fail(100132);
  if (script.foreign) call.account.foreignTouched.add(script.name);
  if (enabled && !script.enabled) script.lag = call.account.newLag();
  script.enabled = enabled;
  return success({ enabled, previews_enabled: false });
}

const SCRIPT = 'A/workers/scripts/{script}';

export const scriptRoutes: Route[] = [
  [
    'GET A/workers/scripts',
    'list',
    ({ account, query }) => success(filtered(account.scripts, query).map(describe)),
  ],
  [`PUT ${SCRIPT}`, 'upload', upload],
  [
    `DELETE ${SCRIPT}`,
    'delete',
    (call) => {
      const script = existing(call);
      call.account.remove(call.account.scripts, script);
      // Cloudflare documents both answers.
      return Number(script.upload.id) % 2 === 0 ? { status: 200 } : success(null);
    },
  ],
  [
    `GET ${SCRIPT}/subdomain`,
    'enable',
    (call) => success({ enabled: existing(call).enabled, previews_enabled: false }),
  ],
  [
    `POST ${SCRIPT}/subdomain`,
    'enable',
    (call) => setEnabled(call, bodyOf(call, z.object({ enabled: z.boolean() })).enabled),
  ],
  [`DELETE ${SCRIPT}/subdomain`, 'enable', (call) => setEnabled(call, false)],
  ...secretRoutes(SCRIPT, existing),
  ...scheduleRoutes(SCRIPT, existing),
];
