//! Where `node:fs` has to differ from Node's, since the parent replaces a file whole or not at all.

use std::fs;

use tempfile::TempDir;

use super::on_disk;
use crate::rig::*;

/// `out.txt` holds `old`.
async fn rig(body: &str) -> (Rig, TempDir) {
    let code = format!("{}\nimport fs from 'node:fs';", handler(body));
    let (rig, folder) = on_disk(&sandbox(), &code).await.unwrap();
    fs::write(folder.path().join("out.txt"), "old").unwrap();
    (rig, folder)
}

fn content(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("out.txt")).unwrap()
}

#[tokio::test]
async fn an_open_file_keeps_its_old_content_until_it_is_closed() {
    let (rig, folder) = rig("const fd = fs.openSync('out.txt', 'w');
         fs.writeSync(fd, 'new');
         await fetch('http://api.test/');
         fs.closeSync(fd);
         return new Response();")
    .await;
    let call = rig.begin("/");
    let pause = rig.seen.fetches.next().await;
    assert_eq!(content(&folder), "old");
    pause.answer(ok(""));
    text(call).await;
    assert_eq!(content(&folder), "new");
    assert_eq!(rig.logs(), [""; 0]);
}

#[tokio::test]
async fn a_file_left_open_is_written_before_the_answer_goes() {
    for body in [
        "fs.writeSync(fs.openSync('out.txt', 'w'), 'new')",
        "fs.createWriteStream('out.txt').write('new')",
        "await (await fs.promises.open('out.txt', 'w')).write('new')",
    ] {
        let (rig, folder) = rig(&format!("{body}; return new Response();")).await;
        rig.text("/").await;
        assert_eq!(content(&folder), "new", "{body}");
        assert!(rig.next_log().await.contains("out.txt was still open"), "{body}");
    }
}

#[tokio::test]
async fn a_stream_that_is_abandoned_overwrites_nothing() {
    let again = "await new Promise((done) => fs.createWriteStream('out.txt').end('new', done))";
    for (body, kept) in [
        (format!("fs.createWriteStream('out.txt'); {again}"), "new"),
        (
            format!("fs.createWriteStream('out.txt').write('a fragment'); await sleep(1); {again}"),
            "new",
        ),
        ("fs.openSync('out.txt', 'w'); fs.writeFileSync('out.txt', 'new')".into(), "new"),
        ("fs.createWriteStream('out.txt')".into(), "old"),
    ] {
        let (rig, folder) = rig(&format!("{body}; return new Response();")).await;
        rig.text("/").await;
        rig.seen.ended.next().await;
        assert_eq!(content(&folder), kept, "{body}");
    }
}

#[tokio::test]
async fn a_call_that_throws_does_not_take_back_what_another_wrote() {
    let (rig, folder) = rig("fs.writeSync((globalThis.fd ??= fs.openSync('out.txt', 'w')), path);
         if (path === '/b') throw 1;
         await fetch('http://api.test/');
         return new Response();")
    .await;
    let slow = rig.begin("/a");
    let pause = rig.seen.fetches.next().await;
    script_error(rig.get("/b").await);
    pause.answer(ok(""));
    text(slow).await;
    assert_eq!(content(&folder), "/a/b");
}

#[tokio::test]
async fn a_file_left_open_by_a_call_that_throws_is_left_alone() {
    let (rig, folder) = rig("fs.writeSync(fs.openSync('out.txt', 'w'), 'half'); throw 1;").await;
    script_error(rig.get("/").await);
    assert!(rig.next_log().await.contains("out.txt was left open, and was not written"));
    assert_eq!(content(&folder), "old");
}

#[tokio::test]
async fn a_file_left_open_by_a_call_whose_caller_leaves_is_left_alone() {
    let (rig, folder) =
        rig("fs.writeSync(fs.openSync('out.txt', 'w'), 'half'); await fetch('http://api.test/');")
            .await;
    let call = rig.begin("/");
    let _unanswered = rig.seen.fetches.next().await;
    call.abort();
    rig.seen.ended.next().await;
    assert!(rig.logs().iter().any(|log| log.contains("was not written")));
    assert_eq!(content(&folder), "old");
}

#[tokio::test]
async fn the_end_of_one_call_does_not_write_the_file_of_another() {
    let (rig, folder) = rig("const fd = fs.openSync(path.slice(1), 'w');
         fs.writeSync(fd, 'new');
         if (path === '/out.txt') await fetch('http://api.test/');
         return new Response();")
    .await;
    let slow = rig.begin("/out.txt");
    let pause = rig.seen.fetches.next().await;
    rig.text("/other.txt").await;
    assert_eq!(content(&folder), "old");
    pause.answer(ok(""));
    text(slow).await;
    assert_eq!(content(&folder), "new");
}

#[tokio::test]
async fn work_that_goes_on_by_immediates_is_finished_after_the_answer() {
    let (rig, folder) = rig("const out = fs.createWriteStream('out.txt');
         const step = (left) => left ? out.write(`${left}`, () => setImmediate(step, left - 1)) : out.end();
         step(3);
         return new Response();")
    .await;
    rig.text("/").await;
    rig.seen.ended.next().await;
    assert_eq!((content(&folder).as_str(), rig.logs()), ("321", vec![]));
}

#[tokio::test]
async fn a_pipeline_that_breaks_off_leaves_the_file_alone() {
    let (rig, folder) = rig("const { pipeline } = await import('node:stream/promises');
         async function* source() { yield 'half'; await sleep(1); throw new Error('broke'); }
         return new Response(await pipeline(source, fs.createWriteStream('out.txt')).catch(String));")
    .await;
    assert_eq!(rig.text("/").await, "Error: broke");
    assert_eq!(content(&folder), "old");
}

#[tokio::test]
async fn a_stream_that_is_destroyed_says_that_it_wrote_nothing() {
    let (rig, folder) = rig("const out = fs.createWriteStream('out.txt');
         out.write('half', () => out.destroy());
         return new Response();")
    .await;
    rig.text("/").await;
    assert!(rig.next_log().await.contains("out.txt was not written"));
    assert_eq!(content(&folder), "old");
}

#[tokio::test]
async fn what_is_too_large_for_the_parent_is_refused_before_it_is_sent() {
    let (rig, folder) = rig("const large = Buffer.alloc(31 << 20);
         const fd = fs.openSync('out.txt', 'r+');
         const codes = [
           () => fs.writeFileSync('out.txt', large),
           () => fs.writeSync(fd, large),
           () => fs.statSync('x'.repeat(1 << 20)),
           () => fs.renameSync('out.txt', 'x'.repeat(1 << 20)),
         ].map((step) => { try { step(); } catch (error) { return error.code; } });
         return new Response(codes.join());")
    .await;
    assert_eq!(rig.text("/").await, "EFBIG,EFBIG,ENAMETOOLONG,ENAMETOOLONG");
    assert_eq!(content(&folder), "old");
}

#[tokio::test]
async fn a_reader_is_told_if_its_file_is_replaced() {
    let (rig, folder) = rig("const fd = fs.openSync('out.txt');
         fs.readSync(fd, Buffer.alloc(1));
         await fetch('http://api.test/');
         fs.readSync(fd, Buffer.alloc(1));")
    .await;
    let call = rig.begin("/");
    let pause = rig.seen.fetches.next().await;
    let file = fs::File::create(folder.path().join("out.txt")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    pause.answer(ok(""));
    assert!(script_error(call.await.unwrap()).message.contains("ESTALE"));
}

#[tokio::test]
async fn a_refusal_has_the_authors_line_and_exists_is_only_false() {
    let code = "import fs from 'node:fs';
        const exists = fs.existsSync('out.txt');
        export default { async fetch() {
          if (!exists) await fs.promises.readFile('/etc/hosts');
        } };";
    let (rig, _folder) = on_disk(&sandbox(), code).await.unwrap();
    let error = script_error(rig.get("/").await);
    assert_eq!(error.message, "Error: EACCES: permission denied, open '/etc/hosts'");
    assert_eq!(error.line, Some(4));
}
