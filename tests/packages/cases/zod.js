import { z } from 'zod';

const User = z.object({
  name: z.string().min(2),
  email: z.string().email(),
  age: z.number().int().optional(),
});
const bad = User.safeParse({ name: 'A', email: 'nope' });
return {
  good: User.parse({ name: 'Ann', email: 'ann@example.com' }),
  issues: bad.error.issues.map(({ path, code }) => ({ path, code })),
};
