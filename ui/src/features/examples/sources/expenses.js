/**
 * @param {{ amount: number, category: string, note?: string }} input
 * @param {unknown} _deps
 * @param {{ DB: D1Database }} env
 */
export default async function execute(input, _deps, env) {
  // env.DB is a SQLite database. Browse it under Databases.
  await env.DB.prepare(
    `CREATE TABLE IF NOT EXISTS expenses (
      id INTEGER PRIMARY KEY,
      day TEXT NOT NULL DEFAULT CURRENT_DATE,
      category TEXT NOT NULL,
      cents INTEGER NOT NULL,
      note TEXT
    )`,
  ).run();

  const cents = Math.round(input.amount * 100);
  await env.DB.prepare(
    'INSERT INTO expenses (category, cents, note) VALUES (?, ?, ?)',
  )
    .bind(input.category, cents, input.note ?? null)
    .run();

  const { results } = await env.DB.prepare(
    `SELECT category, sum(cents) / 100.0 AS total FROM expenses
    GROUP BY category ORDER BY total DESC`,
  ).all();
  return { totals: results };
}
