// The other side of this subject is Miniflare's D1. Each case has tables of its own.

import { differs, each } from './kit/index.js';

/** How long it took, who served it and how large the file is are each side's own. */
const plain = ({ success, results, meta: { changes, changed_db } }) => ({
  success,
  results,
  changes,
  changed_db,
});

/** The words that code looks for: D1's kind of error, and SQLite's message up to its code. */
async function failure(work) {
  try {
    return await work();
  } catch (error) {
    return [error.name, error.message.replace(/(: SQLITE_[A-Z]+).*/s, '$1')];
  }
}

const kindOfFailure = async (work) => (await failure(work))[1]?.split?.(':')[0];

async function people(db, table) {
  await db.exec(
    `CREATE TABLE ${table} (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, age INTEGER CHECK (age >= 0))`,
  );
  const insert = db.prepare(`INSERT INTO ${table} (name, age) VALUES (?, ?)`);
  return db.batch([insert.bind('Ada', 36), insert.bind('Émile', null), insert.bind('李', 7)]);
}

function random(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

const cases = {
  reading: async (db) => {
    await people(db, 'reading');
    const all = db.prepare('SELECT * FROM reading ORDER BY id');
    const none = db.prepare('SELECT * FROM reading WHERE id > 9');
    return each([all, none], async (it) => [
      plain(await it.all()),
      plain(await it.run()),
      await it.first(),
      await it.first('name'),
      await it.raw(),
      await it.raw({ columnNames: true }),
      await failure(() => it.first('missing')),
    ]);
  },
  writing: async (db) => {
    const inserted = await people(db, 'writing');
    const statements = [
      'UPDATE writing SET age = age + 1 WHERE age > 0',
      'DELETE FROM writing WHERE id = 99',
      "INSERT INTO writing (name) VALUES ('a'), ('b') RETURNING id, name",
      "INSERT INTO writing (name, age) VALUES ('a', 1) ON CONFLICT (name) DO UPDATE SET age = 2",
      "INSERT OR IGNORE INTO writing (name) VALUES ('a')",
      'CREATE INDEX writing_age ON writing (age)',
      'CREATE TABLE IF NOT EXISTS writing (id)',
      'DELETE FROM writing',
    ];
    const changes = await each(statements, async (sql) => plain(await db.prepare(sql).run()));
    return [inserted.map(plain), inserted.map((it) => it.meta.last_row_id), changes];
  },
  types: (db) =>
    each(
      [1, -0, 1.5, 2 ** 53, 1e300, NaN, Infinity, '', 'é\0😀', true, false, null, [1, 255], []].concat([
        new Uint8Array([0, 7]),
        new Uint8Array([1, 2, 3]).subarray(1),
        new Uint8Array([9]).buffer,
      ]),
      (value) => db.prepare('SELECT ?1 AS value, typeof(?1) AS type').bind(value).first(),
    ),
  affinity: async (db) => {
    await db.exec('CREATE TABLE affinity (t TEXT, i INTEGER, r REAL, n NUMERIC, b BLOB)');
    const insert = db.prepare('INSERT INTO affinity VALUES (?1, ?1, ?1, ?1, ?1)');
    await db.batch([5, 2.5, '007', 'x', true].map((value) => insert.bind(value)));
    return db.prepare('SELECT *, typeof(i), i / 2, 9007199254740993 FROM affinity LIMIT ?').bind(9).raw();
  },
  unsupportedTypes: (db) =>
    each([undefined, 5n, { a: 1 }, ['a'], [256]], (value) =>
      failure(() => db.prepare('SELECT ?').bind(value).all()),
    ),
  parameters: (db) =>
    each(
      [['SELECT ?2, ?1', 'a', 'b'], ['SELECT ?'], ['SELECT ?', 1, 2], ['SELECT 1', 1], ['SELECT :a', 1]],
      ([sql, ...values]) =>
        failure(() =>
          db
            .prepare(sql)
            .bind(...values)
            .raw(),
        ),
    ),
  binding: async (db) => {
    const statement = db.prepare('SELECT ? AS a');
    const [one, two] = [statement.bind(1), statement.bind(2)];
    return [await one.first('a'), await two.first('a'), await one.bind(3).first('a'), await one.first('a')];
  },
  sameNames: async (db) => {
    const statement = db.prepare('SELECT 1 AS a, 2 AS a, 3 AS "__proto__", NULL AS b');
    return [await statement.first(), await statement.first('b'), await statement.raw({ columnNames: true })];
  },
  mistakes: async (db) => {
    await people(db, 'mistakes');
    return each(
      [
        'SELECT * FROM nowhere',
        'SELECT nothing_ FROM mistakes',
        'SELEC 1',
        'SELECT "Ada"',
        'CREATE TABLE mistakes (id)',
        "INSERT INTO mistakes (name) VALUES ('Ada')",
        'INSERT INTO mistakes (name) VALUES (NULL)',
        "INSERT INTO mistakes (name, age) VALUES ('b', -1)",
        "INSERT INTO mistakes (id, name) VALUES ('x', 'c')",
        "SELECT json_extract('{', '$')",
      ],
      (sql) => failure(() => db.prepare(sql).raw()),
    );
  },
  batchIsOneTransaction: async (db) => {
    await people(db, 'batches');
    const insert = db.prepare('INSERT INTO batches (name) VALUES (?)');
    const count = db.prepare('SELECT count(*) AS n FROM batches');
    return [
      await failure(() => db.batch([insert.bind('new'), insert.bind('Ada')])),
      await count.first('n'),
      (await db.batch([insert.bind('new'), count])).map(plain),
    ];
  },
  severalStatements: async (db) => [
    await db
      .prepare('CREATE TABLE several (a); INSERT INTO several VALUES (1); SELECT a + ? FROM several;')
      .bind(1)
      .raw(),
    await failure(() => db.prepare('INSERT INTO several VALUES (2); SELECT * FROM nowhere').run()),
    await db.prepare('SELECT count(*) FROM several').raw(),
  ],
  exec: async (db) => [
    (await db.exec('CREATE TABLE lines (a);\nINSERT INTO lines VALUES (1);\n')).count,
    (await db.exec('INSERT INTO lines VALUES (2)\nINSERT INTO lines VALUES (3)')).count,
    await db.prepare('SELECT a FROM lines').raw(),
  ],
  foreignKeys: async (db) => {
    await people(db, 'owners');
    await db.exec('CREATE TABLE pets (owner INTEGER REFERENCES owners (id) ON DELETE CASCADE)');
    const adopt = db.prepare('INSERT INTO pets VALUES (?)');
    const later = [
      db.prepare('PRAGMA defer_foreign_keys = on'),
      adopt.bind(50),
      db.prepare("INSERT INTO owners VALUES (50, 'z', 1)"),
    ];
    return [
      await failure(() => adopt.bind(99).run()),
      (await db.batch(later)).length,
      plain(await db.prepare('DELETE FROM owners WHERE id = 50').run()),
      await db.prepare('SELECT count(*) FROM pets').raw(),
    ];
  },
  schema: async (db) => {
    await people(db, 'shapes');
    await db.exec('ALTER TABLE shapes ADD COLUMN note TEXT DEFAULT 1');
    await db.exec('ALTER TABLE shapes RENAME TO forms');
    await db.exec('CREATE VIEW adults AS SELECT name FROM forms WHERE age > 17');
    await db.exec(
      "CREATE TRIGGER noted AFTER INSERT ON forms BEGIN UPDATE forms SET note = 'new' WHERE id = new.id; END",
    );
    return [
      plain(await db.prepare("INSERT INTO forms (name) VALUES ('n')").run()),
      await each(
        [
          'PRAGMA table_info(forms)',
          "SELECT name FROM pragma_table_info('forms')",
          "SELECT type, name FROM sqlite_master WHERE tbl_name IN ('forms', 'adults') ORDER BY 2",
          'SELECT * FROM adults',
          'SELECT note FROM forms',
        ],
        (sql) => db.prepare(sql).raw(),
      ),
    ];
  },
  functions: (db) =>
    each(
      [
        "SELECT json_group_array(value), json_extract('{\"a\":[1]}', '$.a[0]'), '{\"b\":2}' ->> 'b' FROM json_each('[1,2]')",
        "SELECT date('2024-02-29', '+1 year'), strftime('%Y-%m', 86400, 'unixepoch'), unixepoch('2000-01-01')",
        'SELECT sqrt(16), pow(2, 10), floor(1.5), ceil(1.5), round(ln(10), 6), mod(7, 4), round(pi(), 3)',
        "SELECT sqrt(-1), ln(0), log(100), log(2, 8), log(1, 8), log2('8'), mod(1, 0), acos(2), exp(NULL), sin('x')",
        'SELECT floor(7) / 2, floor(7.5) / 2, trunc(-1.5), pow(2, 0.5), atan2(1, 1), degrees(1), sign(-3)',
        "SELECT upper('é'), substr('héllo', 2, 2), printf('%.2f', 1), instr('abc', 'c'), concat('a', 1), hex('a')",
        'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT i, sum(i) OVER (ORDER BY i) FROM n',
      ],
      (sql) => failure(() => db.prepare(sql).raw()),
    ),
  fullText: async (db) => {
    await db.exec('CREATE VIRTUAL TABLE texts USING fts5(body)');
    await db.prepare("INSERT INTO texts VALUES ('red fox'), ('blue fox'), ('red hen')").run();
    return db
      .prepare("SELECT highlight(texts, 0, '[', ']') FROM texts WHERE texts MATCH ? ORDER BY rowid")
      .bind('red')
      .raw();
  },
  refused: (db) =>
    each(
      [
        'BEGIN',
        'COMMIT',
        'SAVEPOINT a',
        "ATTACH ':memory:' AS other",
        'VACUUM',
        'CREATE TEMP TABLE scratch (a)',
        'CREATE TABLE temp.scratch (a)',
        'PRAGMA journal_mode = off',
        'PRAGMA writable_schema = on',
        'PRAGMA max_page_count = 999999',
        "SELECT load_extension('a')",
        '',
      ],
      (sql) => kindOfFailure(() => db.prepare(sql).run()),
    ),
  randomWork: async (db) => {
    const pick = random(20240229);
    await db.exec('CREATE TABLE work (k INTEGER PRIMARY KEY, v UNIQUE)');
    const value = () => [pick(9), `t${pick(9)}`, pick(9) / 4, null, [pick(4)]][pick(5)];
    const statement = () =>
      [
        () => db.prepare('INSERT INTO work VALUES (?, ?)').bind(pick(20), value()),
        () => db.prepare('REPLACE INTO work VALUES (?, ?)').bind(pick(20), value()),
        () => db.prepare('UPDATE work SET v = ? WHERE k = ? RETURNING *').bind(value(), pick(20)),
        () => db.prepare('DELETE FROM work WHERE k > ?').bind(10 + pick(20)),
        () => db.prepare('SELECT * FROM work WHERE v < ? ORDER BY v, k').bind(value()),
      ][pick(5)]();
    const batches = Array.from({ length: 150 }, () => Array.from({ length: 1 + pick(3) }, statement));
    return each(batches, (batch) =>
      failure(async () => (await db.batch(batch)).map((it) => [it.results, it.meta.changes])),
    );
  },
};

const bound = (test) => (_, env) => test(env.DB);

export default {
  ...Object.fromEntries(Object.entries(cases).map(([name, test]) => [name, bound(test)])),
  execOverLines: differs(
    'A statement may span lines, as people write them.',
    '3',
    bound(async (db) => (await db.exec('CREATE TABLE spanning (\n  a TEXT\n)')).count),
  ),
  manyParameters: differs(
    'A statement may have more than 100 parameters.',
    '150',
    bound((db) =>
      db
        .prepare(`SELECT count(*) AS n FROM (VALUES ${Array(150).fill('(?)')})`)
        .bind(...Array(150).fill(1))
        .first('n'),
    ),
  ),
};
