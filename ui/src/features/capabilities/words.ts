/** What each form of source is. */
export const SIGNATURES = {
  execute: 'async (input, deps, env)',
  code: 'Workers ES module',
};
