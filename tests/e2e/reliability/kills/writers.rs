//! Each kind of write that is acknowledged, as a number that counts upwards and can be read back.

use tempfile::TempDir;

use super::*;

const STORE: &str =
    "if (input.n) await env.S.put(input.key, `${input.n}`.padEnd(input.n % 7 * 9000));
                     return Number(await env.S.get(input.key))";
/// Both rows of a key change in one transaction, so they can never differ.
const LEDGER: &str = "
    const put = env.DB.prepare('INSERT OR REPLACE INTO ledger VALUES (?, ?, ?, zeroblob(?))')
    const side = side => put.bind(input.key, side, input.n, input.n % 7 * 9000)
    if (input.n) return (await env.DB.batch([side('left'), side('right')])).length
    return (await env.DB.prepare('SELECT n FROM ledger WHERE key = ?').bind(input.key).raw()).flat()";
const TABLES: [&str; 2] = [
    "CREATE TABLE ledger (key, side, n INTEGER, padding, PRIMARY KEY (key, side))",
    "CREATE TABLE ticks (due INTEGER)",
];
/// The first file is written in one call, and the second through a descriptor.
const FILES: &str = "import fs from 'node:fs'
    const text = `${input.n}\\n`.repeat(1 + input.n % 7 * 9000)
    if (input.key == 'f0') return fs.writeFileSync('f0', text) ?? 1
    const file = fs.openSync(input.key, 'w')
    for (const part of [text.slice(0, 1), text.slice(1)]) fs.writeSync(file, part)
    return fs.closeSync(file) ?? 1";
const TICK: &str = "export default { async scheduled({ scheduledTime }, env) {
    await env.DB.prepare('INSERT INTO ticks VALUES (?)').bind(scheduledTime).run()
}, fetch: () => new Response('') }";
const KV_WRITERS: u8 = 16;

#[derive(Clone, Copy, Debug)]
pub enum Writer {
    Deploy(&'static str),
    /// Each deploy downloads and bundles another version, which is large enough for stored bytecode.
    Package,
    Kv(u8),
    Sql(u8),
    File(u8),
    Schedule,
    Inbox,
    Config,
}

/// What the writers need outside the app.
pub struct Outside {
    pub npm: Npm,
    pub folder: TempDir,
    /// As they are at first.
    pub settings: String,
}

pub fn writers() -> impl Iterator<Item = Writer> {
    let deploys = ["a", "b", "c"].map(Writer::Deploy).into_iter();
    let single = [Writer::Package, Writer::Schedule, Writer::Inbox, Writer::Config];
    let pairs = [0, 1].into_iter().flat_map(|key| [Writer::Sql(key), Writer::File(key)]);
    deploys.chain(single).chain(pairs).chain((0..KV_WRITERS).map(Writer::Kv))
}

/// Deploys what the writers call, and a schedule that notes each of its due times in `ticks`.
pub async fn furnish(owner: &Caller, outside: &Outside) {
    let folders = json!([{ "path": outside.folder.path(), "write": true }]);
    let tell = "await env.NOTIFY.send({ title: `${input.n}` }); return 1";
    for tool in [
        json!({ "name": "store", "bindings": ["KV:S"], "execute": STORE }),
        json!({ "name": "ledger", "bindings": ["D1:DB"], "execute": LEDGER }),
        json!({ "name": "files", "folders": folders, "execute": FILES }),
        json!({ "name": "tell", "bindings": ["NOTIFY"], "execute": tell }),
        json!({ "name": "plan", "execute": "return 1" }),
        json!({ "name": "sql", "bindings": ["D1:DB"], "execute": "return env.DB.prepare(input.sql).raw()" }),
    ] {
        owner.deploy(tool).await.expect(201);
    }
    for table in TABLES {
        sql(owner, table).await;
    }
    let tick =
        json!({ "name": "tick", "bindings": ["D1:DB"], "code": TICK, "schedule": "* * * * * *" });
    owner.deploy(tick).await.expect(201);
}

pub async fn sql(owner: &Caller, sql: &str) -> Value {
    owner.post("/run/sql", json!({ "sql": sql })).await.expect(200)
}

fn schedule(n: u64) -> Value {
    json!({ "cron": format!("{} 0 29 2 *", n % 60), "input": { "n": n } })
}

impl Writer {
    /// `inbox.per_minute` can be set no higher.
    pub fn most_in_one_life(self) -> u64 {
        if matches!(self, Self::Inbox) { 1000 } else { u64::MAX }
    }

    /// False once the server is dead.
    pub async fn write(self, owner: &Caller, outside: &Outside, n: u64) -> bool {
        let post = |path: &str, body: Value| owner.request(Method::POST, path).json(&body);
        let request = match self {
            Self::Deploy(name) => {
                let execute = format!("return {n} // {}", "x".repeat(n as usize % 5 * 9000));
                post("/_api/deploy", json!({ "name": name, "execute": execute }))
            }
            Self::Package => {
                let code = format!("module.exports = () => Number('{n}{}')", " ".repeat(20_000));
                outside.npm.publish(&format!("number@1.0.{n}"), json!({}), &[("index.js", &code)]);
                let execute = format!("import number from 'npm:number@1.0.{n}'; return number()");
                post("/_api/deploy", json!({ "name": "packaged", "execute": execute }))
            }
            Self::Kv(key) => post("/run/store", json!({ "key": format!("k{key}"), "n": n })),
            Self::Sql(key) => post("/run/ledger", json!({ "key": format!("k{key}"), "n": n })),
            Self::File(key) => post("/run/files", json!({ "key": format!("f{key}"), "n": n })),
            Self::Schedule => {
                post("/_api/deploy", json!({ "name": "plan", "schedule": schedule(n) }))
            }
            Self::Inbox => post("/run/tell", json!({ "n": n })),
            Self::Config => {
                let edit = json!({ "set": { "inference.queue_limit": 100 + n } });
                owner.request(Method::PATCH, "/_api/config").json(&edit)
            }
        };
        let Ok(response) = request.send().await else { return false };
        assert!(response.status().is_success(), "{self:?}: {:?}", response.text().await);
        true
    }

    /// It fails on a write that is there only in part.
    pub async fn read(self, owner: &Caller, outside: &Outside) -> u64 {
        let number = |text: &str| json!(text.parse::<u64>().unwrap());
        let value = match self {
            Self::Deploy(name) => owner.call(name).await.expect(200),
            Self::Package => {
                outside.npm.set_down(true);
                let reply = owner.call("packaged").await;
                outside.npm.set_down(false);
                reply.expect(200)
            }
            Self::Kv(key) => owner.call(&format!("store?key=k{key}")).await.expect(200),
            Self::Sql(key) => {
                let sides = owner.call(&format!("ledger?key=k{key}")).await.expect(200);
                assert_eq!(sides[0], sides[1], "half of a transaction");
                sides[0].clone()
            }
            Self::File(key) => {
                let text = fs::read_to_string(outside.folder.path().join(format!("f{key}")));
                let text = text.unwrap();
                let n: usize = text.lines().next().expect("an empty file").parse().unwrap();
                assert!(text == format!("{n}\n").repeat(1 + n % 7 * 9000), "half of a file");
                json!(n)
            }
            Self::Schedule => {
                let runs = owner.runs("plan").await;
                let found = &runs["schedule"]["schedule"];
                let n = found["input"]["n"].as_u64().unwrap();
                assert_eq!(found["cron"], schedule(n)["cron"]);
                // The agenda is stored apart from the version.
                assert_eq!(runs["next_at"].as_u64().unwrap() / 60_000 % 15, n % 15);
                json!(n)
            }
            Self::Inbox => {
                let inbox = owner.get("/_api/inbox?limit=20").await.expect(200);
                let titles = column(&inbox, "title");
                let all: Vec<_> = titles.iter().map(|it| number(it.as_str().unwrap())).collect();
                let newest = all[0].as_u64().unwrap();
                assert_eq!(all, (1..=newest).rev().take(20).collect::<Vec<_>>());
                json!(newest)
            }
            Self::Config => {
                let config = owner.get("/_api/config").await.expect(200);
                let limit = config["effective"]["inference"]["queue_limit"].as_u64().unwrap();
                let edited = format!("queue_limit: {limit}");
                let whole = config_text(&outside.settings.replace("queue_limit: 100", &edited));
                assert_eq!(config["text"], whole);
                json!(limit - 100)
            }
        };
        value.as_u64().unwrap()
    }
}
