/** What the layers and their rules are called, and what each does. A `{key}` is a setting in force. */

import type { Layer, Rule } from '#api';

interface Label {
  name: string;
  description: string;
}

export const layerLabels: Record<Layer, Label> = {
  connection: {
    name: 'Connection',
    description: 'Layer 1 decides who may connect, and finds servers that are down',
  },
  protocol: {
    name: 'Protocol',
    description: 'Layer 2 checks frames and bodies, and keeps calls that are cut short',
  },
  cache: {
    name: 'Cache',
    description: 'Layer 4 answers from memory, where a capability or a route asks for it',
  },
  capability: { name: 'Capability', description: 'Stops calling code that keeps failing' },
  scheduler: { name: 'Scheduler', description: 'Finds each call a slot' },
  inference: {
    name: 'Inference',
    description: 'Layer 3 steers round model servers that are slow, full or failing',
  },
  degradation: { name: 'Degradation', description: 'Layer 5 answers when nothing else could' },
  guard: { name: 'Guard', description: 'Reads what a model says, on the routes that ask for it' },
};

export const OPENS_ON =
  '{breaker.consecutive_failures} failures in a row, or {breaker.failure_percent}% of recent calls';

export const ruleLabels: Record<Rule, Label> = {
  handshake_failures: {
    name: 'Failed handshakes',
    description:
      'When too many TLS handshakes fail, the shared listener pauses for {connection.handshake_pause}.',
  },
  connection_limit: {
    name: 'Connection limit',
    description: 'At the limit, new connections get a 503 until enough have closed.',
  },
  idle_connections: {
    name: 'Idle connections',
    description:
      'Closes one that has no call for {connection.idle_timeout}, or takes {connection.header_timeout} over its headers.',
  },
  flood: {
    name: 'Floods',
    description: 'An address that connects too fast is slowed, and then banned for {connection.ban_for}.',
  },
  health_probes: {
    name: 'Health probes',
    description: 'An upstream that fails {health.failures} in a row is out of its pools until one passes.',
  },
  draining: {
    name: 'Draining',
    description: 'When the app quits, new calls get a 503 and running ones have {drain_timeout}.',
  },
  client_certificates: {
    name: 'Client certificates',
    description: 'Another machine gets in only with a certificate that you issued.',
  },
  framing_errors: {
    name: 'Broken frames',
    description:
      'A connection that sends {connection.framing_errors} within {connection.framing_window} is slowed to one request in {connection.framing_pace}.',
  },
  payload_headers: {
    name: 'Payload headers',
    description: 'A call gets a 400 if they contradict its body, or are asked for and missing.',
  },
  payload_schema: { name: 'Schemas', description: 'A body that does not fit its schema gets a 422.' },
  deadline: {
    name: 'Deadlines',
    description:
      'A resumable call that passes its deadline or loses its connection is paused, and kept for {resume.keep_for}.',
  },
  capability_breaker: {
    name: 'Breakers',
    description: `One for each caller of a capability. It opens on ${OPENS_ON}.`,
  },
  upstream_breaker: { name: 'Breakers', description: `Calls go to the next upstream after ${OPENS_ON}.` },
  rate_limit: { name: 'Rate limits', description: 'A model that answers 429 is rested.' },
  token_budget: {
    name: 'Token budgets',
    description: 'Calls queue by priority while an upstream’s budget is spent.',
  },
  spending_cap: {
    name: 'Spending caps',
    description: 'An agent or an upstream that has spent its cap gets no more calls until the next period.',
  },
  overflow: {
    name: 'Overflow',
    description:
      'After {inference.overflow_wait} in a queue of {inference.overflow_waiting}, a call goes to the pool’s light upstream.',
  },
  silence: {
    name: 'Silence',
    description: 'A silent stream raises an alert, then fails over, then is ended.',
  },
  demotion: {
    name: 'Demotion',
    description:
      'With p99 over {demotion.p99} or failures over {demotion.failure_percent}%, an upstream moves down a pool that allows it.',
  },
  gpu_memory: {
    name: 'GPU memory',
    description:
      'A watched GPU that is over {isolation.memory_percent}% full for {isolation.hold} has its upstreams isolated.',
  },
  batching: {
    name: 'Batching',
    description: 'A slow and failing upstream’s batch shrinks by {batching.step_percent}% a step.',
  },
  cache: {
    name: 'Stale answers',
    description:
      'The last good answer serves while its source’s breaker is open, or over {cache.timeout_percent}% of calls time out.',
  },
  fallback: {
    name: 'Fallbacks',
    description: 'Another capability, another pool or a fixed answer stands in, and is labelled.',
  },
  content_guard: {
    name: 'Words and toxicity',
    description: 'An answer with too many listed words or toxic sentences ends with the error 42201.',
  },
};
