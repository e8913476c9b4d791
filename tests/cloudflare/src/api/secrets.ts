// A script's secrets, which outlast an upload that does not name them.

import type { Script } from '../account.ts';
import { fail, success } from './envelope.ts';
import type { Call, Route } from './route.ts';
import { newUpload } from './upload.ts';

/** `path` is the script's. */
export function secretRoutes(path: string, scriptOf: (call: Call) => Script): Route[] {
  const secretsOf = (call: Call) =>
    scriptOf(call).upload.bindings.filter(({ type }) => type === 'secret_text');
  return [
    [
      `GET ${path}/secrets`,
      'secret_list',
      (call) => success(secretsOf(call).map(({ name, type }) => ({ name, type }))),
    ],
    [
      `DELETE ${path}/secrets/{key}`,
      'secret_delete',
      (call) => {
        const script = scriptOf(call);
        const secret = secretsOf(call).find(({ name }) => name === call.key) ?? fail(10056);
        if (script.foreign) call.account.foreignTouched.add(script.name);
        const bindings = script.upload.bindings.filter((binding) => binding !== secret);
        script.upload = newUpload({ ...script.upload, bindings }, script.upload.modules);
        return success(null);
      },
    ],
  ];
}
