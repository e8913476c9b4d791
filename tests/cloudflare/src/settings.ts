// What a test can set. README.md says what each setting does.

import { z } from 'zod';

const API_STEPS = [
  'verify',
  'accounts',
  'subdomain',
  'register_subdomain',
  'list',
  'upload',
  'enable',
  'schedules',
  'delete',
  'secret_list',
  'secret_delete',
  'namespace_list',
  'namespace_create',
  'namespace_get',
  'namespace_delete',
  'ns_list',
  'ns_get',
  'ns_upload',
  'ns_delete',
  'ns_bulk_delete',
  'kv_list',
  'kv_create',
  'kv_delete',
  'kv_value',
  'd1_list',
  'r2_get',
] as const;

export type Step = (typeof API_STEPS)[number] | 'call';

const count = z.int().nonnegative();

/** `api` stands for every step but `call`. */
export const StepPattern = z.enum([...API_STEPS, 'api', 'call']);

export const Fault = z.union([
  z.enum(['rate_limit', 'server_error', 'html', 'html_rate_limit', 'reset', 'timeout']),
  z.int(),
]);
export type Fault = z.infer<typeof Fault>;

export const Settings = z.strictObject({
  plan: z.enum(['free', 'paid']).default('paid'),
  platforms: z.boolean().default(true),
  quota: count.nullable().default(null),
  subdomain: z.string().nullable().default('example'),
  accounts_listed: z.boolean().default(true),
  offline: z.boolean().default(false),
  rate_limit: count.default(1200),
  retry_after: count.default(1),
  api_lag: count.default(0),
  propagation: count.default(0),
  propagation_ms: count.default(0),
  cpu_limit_ms: z.int().positive().default(30_000),
  nested_lists: z.boolean().default(false),
  null_lists: z.boolean().default(false),
  databases: z.record(z.string(), z.string()).default({}),
  buckets: z.array(z.string()).default([]),
  outbound: z.record(z.string(), z.string().regex(/^127\.0\.0\.1:\d+$/)).default({}),
  chaos: z
    .strictObject({
      seed: z.int().default(1),
      rate: z.number().min(0).max(1),
      on: z.array(StepPattern).default(['api', 'call']),
      faults: z.array(Fault).nonempty().default(['rate_limit', 'server_error', 'html', 'reset']),
    })
    .nullable()
    .default(null),
});
export type Settings = z.infer<typeof Settings>;
