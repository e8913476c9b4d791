import { z } from 'zod';

import { each } from './kit/index.js';

const Line = z.object({ sku: z.string().regex(/^[A-Z]{3}$/), count: z.int().positive().default(1) });
const Order = z.strictObject({
  id: z.uuid(),
  email: z.email(),
  site: z.url().optional(),
  placed: z.coerce.date(),
  lines: z.array(Line).min(1),
  payment: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('cash') }),
    z.object({ kind: z.literal('card'), last: z.string().length(4) }),
  ]),
});
const GOOD = {
  id: '550e8400-e29b-41d4-a716-446655440000',
  email: 'a@b.test',
  site: 'https://é.test/',
  placed: 'March 7, 2024 10:00',
  lines: [{ sku: 'ABC' }],
  payment: { kind: 'cash' },
};

export default {
  accepts: () => Order.parse(GOOD),
  refuses: () => {
    const { error } = Order.safeParse({
      ...GOOD,
      email: 'a',
      site: 'nope',
      placed: 'soon',
      lines: [{ sku: 'a', count: 1.5 }],
      payment: { kind: 'gold' },
      extra: 1,
    });
    return [error.issues, z.prettifyError(error), z.treeifyError(error), error instanceof Error];
  },
  throws: () => Order.parse(null),
  madeDuringACall: () =>
    z
      .object({
        a: z
          .string()
          .trim()
          .transform((text) => text.length),
        b: z.bigint().catch(0n),
      })
      .parse({ a: ' ab ' }),
  formats: () =>
    each(
      [
        [z.emoji(), '👨‍👩‍👧'],
        [z.ipv6(), '::1'],
        [z.base64(), 'YQ=='],
        [z.iso.datetime(), '2024-02-30T00:00:00Z'],
        [z.jwt(), 'a.b.c'],
        [z.file().max(1), new File(['ab'], 'a')],
      ],
      ([schema, value]) => schema.safeParse(value).success,
    ),
  waits: () =>
    z
      .string()
      .refine(async (text) => (await scheduler.wait(1), text === 'a'), 'taken')
      .safeParseAsync('b')
      .then(({ error }) => error.issues),
  recursive: () => {
    const Tree = z.object({
      get children() {
        return z.array(Tree);
      },
    });
    return [Tree.parse({ children: [{ children: [] }] }), z.toJSONSchema(Tree)];
  },
  jsonSchema: () => z.toJSONSchema(Order.omit({ placed: true })),
};
