/** @param {{ fail: boolean }} input */
export default function execute(input) {
  if (input.fail) throw new Error('Failing, as asked.');
  return { ok: true };
}
