import { createHash } from 'node:crypto';

/**
 * @param {{ url: string }} input
 * @param {unknown} _deps
 * @param {{ PAGES: KVNamespace, NOTIFY: Notifier }} env
 */
export default async function execute(input, _deps, env) {
  // The schedule gives the URL. Change both under Schedule.
  const { url } = input;
  const response = await fetch(url);
  if (!response.ok)
    throw new Error(`${url} answered ${response.status}.`);

  const page = await response.text();
  const hash = createHash('sha256').update(page).digest('hex');
  const before = await env.PAGES.get(url);
  const changed = before !== null && before !== hash;
  if (changed)
    await env.NOTIFY.send({ title: 'A page has changed', body: url });
  await env.PAGES.put(url, hash);
  return { changed };
}
