//! Granted folders, through `node:fs`.

mod hosts;
#[cfg(unix)]
mod links;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::*;

/// Runs each of `input.all`, as in `["readFileSync", path]`, and gives what it returns or its error's code.
const TRY_EACH: &str = "import fs from 'node:fs'
    return input.all.map(([name, ...rest]) => {
        try { return String(fs[name](...rest) ?? 'ok') } catch (error) { return input.full ? error.message : error.code }
    })";

/// `in` may be read, `out` may be written, and `private` is not granted.
struct Disk {
    world: World,
    alice: Caller,
    top: TempDir,
}

impl Disk {
    async fn start() -> Self {
        let world = World::start("").await;
        let disk =
            Self { alice: world.agent("alice").await, world, top: tempfile::tempdir().unwrap() };
        for (file, text) in [
            ("in/a.txt", "granted"),
            ("out/b.txt", "old"),
            ("private/key", "secret"),
            ("inner/key", "secret"),
        ] {
            fs::create_dir_all(disk.path(file).parent().unwrap()).unwrap();
            fs::write(disk.path(file), text).unwrap();
        }
        disk.grant(json!({ "name": "files", "folders": disk.folders(), "execute": TRY_EACH }))
            .await;
        disk
    }

    fn path(&self, inner: &str) -> PathBuf {
        self.top.path().canonicalize().unwrap().join(inner)
    }

    fn folders(&self) -> Value {
        json!([self.path("in"), { "path": self.path("out"), "write": true }])
    }

    /// Deploys and approves. Returns what was needed.
    async fn grant(&self, request: Value) -> Value {
        let waiting = self.alice.deploy(request).await.expect(202);
        self.world.owner.approve(&waiting, json!({})).await.expect(200);
        waiting["needs"].clone()
    }

    async fn each(&self, all: Value) -> Value {
        self.alice.post("/run/files", json!({ "all": all })).await.expect(200)
    }

    fn read(&self, inner: &str) -> String {
        fs::read_to_string(self.path(inner)).unwrap()
    }
}

#[tokio::test]
async fn ordinary_code_reads_and_writes_the_real_files() {
    let disk = Disk::start().await;
    fs::write(disk.path("in/large"), vec![7; 9 << 20]).unwrap();
    let execute = "import { readFile, writeFile, mkdir, readdir, stat, appendFile, rename, rm, copyFile } from 'node:fs/promises'
        import { createReadStream, createWriteStream, existsSync } from 'fs'
        import { pipeline } from 'node:stream/promises'
        import path from 'path'
        const out = (...names) => path.join(input.out, ...names)
        await mkdir(out('x/y'), { recursive: true })
        await mkdir(process.cwd(), { recursive: true })
        await writeFile(out('x/y/é.txt'), (await readFile('a.txt', 'utf8')).toUpperCase())
        await appendFile(out('x/y/é.txt'), '!')
        await rename(out('x/y/é.txt'), out('x/moved.txt'))
        await copyFile('a.txt', out('copy.txt'))
        await pipeline(createReadStream('a.txt'), createWriteStream(out('b.txt')))
        await rm(out('x/y'), { recursive: true })
        return [await readdir(out(), { recursive: true }), (await stat('a.txt')).size, (await readFile('large')).length, existsSync('none')]";
    disk.grant(json!({ "name": "tool", "folders": disk.folders(), "execute": execute })).await;
    let answer = disk.alice.post("/run/tool", json!({ "out": disk.path("out") })).await.expect(200);
    assert_eq!(answer, json!([["b.txt", "copy.txt", "x", "x/moved.txt"], 7, 9 << 20, false]));
    assert_eq!(
        ["out/x/moved.txt", "out/copy.txt", "out/b.txt"].map(|it| disk.read(it)),
        ["GRANTED!", "granted", "granted"]
    );
}

#[tokio::test]
async fn no_path_leads_out_and_what_is_for_reading_stays_as_it_is() {
    let disk = Disk::start().await;
    let (out, key) = (disk.path("out"), disk.path("private/key"));
    let attempts = json!([
        ["readFileSync", key],
        ["readFileSync", "../private/key"],
        ["readFileSync", "none/../../private/key"],
        ["readFileSync", disk.path("inner/key")],
        ["readFileSync", disk.world.home.path().join("owner.token")],
        ["readdirSync", ".."],
        ["statSync", disk.path("private/none")],
        ["writeFileSync", "a.txt", "new"],
        ["appendFileSync", "a.txt", "new"],
        ["mkdirSync", "made", { "recursive": true }],
        ["unlinkSync", "a.txt"],
        ["writeFileSync", out.join("../in/a.txt"), "new"],
        ["renameSync", "a.txt", out.join("taken")],
        ["renameSync", key, out.join("taken")],
        ["renameSync", out.join("b.txt"), disk.path("private/planted")],
        ["renameSync", out, out.join("itself")],
        ["copyFileSync", key, out.join("taken")],
        ["rmSync", out, { "recursive": true }],
    ]);
    let count = attempts.as_array().unwrap().len();
    assert_eq!(disk.each(attempts).await, json!(vec!["EACCES"; count]));
    assert_eq!(
        ["in/a.txt", "out/b.txt", "private/key"].map(|it| disk.read(it)),
        ["granted", "old", "secret"]
    );
    assert_eq!(
        ["in", "out", "private"].map(|it| fs::read_dir(disk.path(it)).unwrap().count()),
        [1; 3]
    );

    let mistakes = json!([
        ["readFileSync", "none"],
        ["readFileSync", "."],
        ["readdirSync", "a.txt"],
        ["mkdirSync", out],
        ["writeFileSync", out.join("no/such"), ""]
    ]);
    assert_eq!(
        disk.each(mistakes).await,
        json!(["ENOENT", "EISDIR", "ENOTDIR", "EEXIST", "ENOENT"])
    );
}

#[tokio::test]
async fn a_folder_needs_a_grant_which_can_be_revoked_and_is_not_a_dependencys() {
    let disk = Disk::start().await;
    let (alice, owner) = (&disk.alice, &disk.world.owner);
    let reading = "return require('fs').readFileSync(input.file, 'utf8')";
    alice.define("bare", reading).await;
    let file = json!({ "file": disk.path("in/a.txt") });
    assert_has(
        alice.post("/run/bare", file.clone()).await.refused(500, "capability_error"),
        "Deploy it with `folders`",
    );

    let request = json!({ "name": "parent", "folders": [disk.path("in")], "requires": ["bare"], "execute": "return deps.bare(input)" });
    let needs = disk.grant(request).await;
    let grant = format!("READ:{}", disk.path("in").display());
    assert_eq!(needs[0]["grant"], grant);
    assert_has(needs[0]["prompt"].as_str().unwrap(), "It can reach no host");
    assert_has(
        alice.post("/run/parent", file).await.refused(500, "capability_error"),
        "has no folders",
    );

    owner
        .post("/_api/grants/revoke", json!({ "capability": "alice--files", "grant": grant }))
        .await
        .expect(200);
    alice.post("/run/files", json!({ "all": [] })).await.refused(403, "grant_missing");
}

#[tokio::test]
async fn the_apps_home_and_all_above_it_cannot_be_asked_for() {
    let disk = Disk::start().await;
    let home = disk.world.home.path();
    for (folder, cause) in [
        (json!(home), "own data"),
        (json!(home.join("agents")), "own data"),
        (json!(home.parent().unwrap()), "own data"),
        (json!("reports"), "full path"),
        (json!(disk.path("in/../private")), "full path"),
        (json!({ "path": disk.path("in"), "writable": true }), "expected a path"),
    ] {
        let refusal = disk
            .world
            .owner
            .deploy(json!({ "name": "a", "folders": [folder], "execute": "return 1" }))
            .await;
        assert_has(refusal.refused(400, "invalid_request"), cause);
    }
}

#[tokio::test]
async fn a_deploy_learns_nothing_of_the_disk_before_it_is_approved() {
    let disk = Disk::start().await;
    let folders = [disk.path("in/a.txt")];
    let code = "import os from 'os'; throw new Error(`<${os.homedir()}>`)";
    let started = disk.alice.deploy(json!({ "name": "a", "folders": folders, "code": code })).await;
    assert_has(started.refused(400, "invalid_code"), "</>");
    let execute = "return require('fs').readdirSync('.')";
    disk.grant(json!({ "name": "a", "folders": folders, "execute": execute })).await;
    assert_has(disk.alice.call("a").await.refused(500, "capability_error"), "is a file");
}

#[cfg(unix)]
#[tokio::test]
async fn a_private_mode_is_kept_and_files_have_their_own_numbers() {
    use std::os::unix::fs::MetadataExt;
    let disk = Disk::start().await;
    let execute = "import fs from 'fs';
        fs.writeFileSync('key', 'k', { mode: 0o600 });
        fs.mkdirSync('keys', { mode: 0o700 });
        await new Promise((done) => fs.createWriteStream('streamed', { mode: 0o600 }).end('k', done));
        return fs.statSync('key').ino";
    let folders = json!([{ "path": disk.path("out"), "write": true }]);
    disk.grant(json!({ "name": "a", "folders": folders, "execute": execute })).await;
    let inode = disk.alice.call("a").await.json;
    let made =
        ["out/key", "out/keys", "out/streamed"].map(|it| fs::metadata(disk.path(it)).unwrap());
    assert_eq!(inode, made[0].ino());
    assert_eq!(made.map(|it| it.mode() & 0o777), [0o600, 0o700, 0o600]);
    assert_eq!(fs::read_to_string(disk.path("out/streamed")).unwrap(), "k");
}

#[tokio::test]
async fn a_tilde_is_the_owners_home_and_a_folder_for_writing_is_made_when_it_is_first_used() {
    let (user, mut sigil) = (tempfile::tempdir().unwrap(), Program::new(""));
    sigil.env.push(("SIGIL_USER_HOME", user.path().display().to_string()));
    let server = sigil.serve().await;
    let body = "import fs from 'fs'; import os from 'os'
        fs.writeFileSync('~/out/charts/a', 'one'); return fs.readFileSync(`${os.homedir()}/out/charts/a`, 'utf8')";
    sigil.write("tool.js", body);
    sigil.run("deploy tool.js --execute --write ~/out/charts/").await.exits(0);
    assert_eq!(server.owner.call("tool").await.ok(), "one");
    assert_eq!(fs::read_to_string(user.path().join("out/charts/a")).unwrap(), "one");
    assert_has(sigil.run("grant list").await.exits(0), "WRITE:~/out/charts");
    assert_eq!(
        server.owner.evaluate("return require('os').homedir()").await,
        "/",
        "code with no folders learns nothing"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_file_is_replaced_whole_or_not_at_all() {
    let disk = Disk::start().await;
    let file = disk.path("out/b.txt");
    let execute = "import fs from 'fs'
        if (input.fail) { fs.createWriteStream(input.file).write('half'); await scheduler.wait(1); throw new Error('failed') }
        for (let n = 0; n < 20; n++) fs.writeFileSync(input.file, String(n % 10).repeat(1 << 20))";
    disk.grant(
        json!({ "name": "writer", "folders": disk.folders(), "execute": execute, "cpu_time": 60 }),
    )
    .await;
    disk.alice
        .post("/run/writer", json!({ "file": file, "fail": true }))
        .await
        .refused(500, "capability_error");
    assert_eq!(disk.read("out/b.txt"), "old");

    let writing =
        Sent::start(disk.alice.request(Method::POST, "/run/writer").json(&json!({ "file": file })));
    let writing = tokio::spawn(writing.reply());
    while !writing.is_finished() {
        let seen = fs::read(&file).unwrap();
        assert!(seen == b"old" || seen == vec![seen[0]; 1 << 20], "a part of {} bytes", seen.len());
    }
    writing.await.unwrap().expect(200);
    assert_eq!(fs::read_dir(disk.path("out")).unwrap().count(), 1);
}
