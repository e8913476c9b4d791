/** What each form of source is. */
export const SIGNATURES = {
  execute: 'The body of async (input, deps, env)',
  code: 'An ES module, as on Cloudflare Workers',
};
