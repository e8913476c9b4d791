/**
 * @param {{ repository: string }} input
 * @param {unknown} _deps
 * @param {{ GITHUB_TOKEN: string }} env
 */
export default async function execute(input, _deps, env) {
  // env.GITHUB_TOKEN is a placeholder. Only api.github.com gets the value.
  const url = `https://api.github.com/repos/${input.repository}/issues`;
  const response = await fetch(url, {
    headers: {
      authorization: `Bearer ${env.GITHUB_TOKEN}`,
      'user-agent': 'sigil-console',
    },
  });
  if (!response.ok)
    throw new Error(`GitHub answered ${response.status}.`);

  /** @type {unknown} */
  const answer = await response.json();
  const issues = /** @type {{ number: number, title: string }[]} */ (
    answer
  );
  return issues.map(({ number, title }) => ({ number, title }));
}
