/**
 * @param {{ text: string }} input
 * @param {unknown} _deps
 * @param {{ NOTIFY: Notifier }} env
 */
export default async function execute(input, _deps, env) {
  // The schedule gives the input. Change both under Schedule.
  await env.NOTIFY.send({ title: 'Reminder', body: input.text });
  return { sent: input.text };
}
