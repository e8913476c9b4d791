//! A file that cannot be imported changes nothing.

use std::io::{Read, Write};

use tar::{Archive, Builder, EntryType, Header};

use super::*;

#[derive(Clone)]
struct Member {
    name: String,
    kind: EntryType,
    bytes: Vec<u8>,
}

fn member(name: &str, bytes: impl Into<Vec<u8>>) -> Member {
    Member { name: name.into(), kind: EntryType::Regular, bytes: bytes.into() }
}

/// With nothing but age and tar.
fn open(file: &Path) -> Vec<Member> {
    let mut identity = age::scrypt::Identity::new(PASSPHRASE.to_owned().into());
    identity.set_max_work_factor(18);
    let plain = age::decrypt(&identity, &fs::read(file).unwrap()).unwrap();
    let mut archive = Archive::new(plain.as_slice());
    let read = |mut entry: tar::Entry<_>| {
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        member(entry.path().unwrap().to_str().unwrap(), bytes)
    };
    archive.entries().unwrap().map(Result::unwrap).map(read).collect()
}

fn seal(members: &[Member]) -> Vec<u8> {
    let mut recipient = age::scrypt::Recipient::new(PASSPHRASE.to_owned().into());
    recipient.set_work_factor(2);
    let mut tar = Builder::new(Vec::new());
    for Member { name, kind, bytes } in members {
        let mut header = Header::new_gnu();
        // The library's own setter refuses the paths that are tested here.
        header.as_old_mut().name.as_mut_slice().write_all(name.as_bytes()).unwrap();
        header.set_entry_type(*kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, bytes.as_slice()).unwrap();
    }
    age::encrypt(&recipient, &tar.into_inner().unwrap()).unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[tokio::test]
async fn a_file_that_is_wrong_in_any_way_is_refused_by_its_cause_and_changes_nothing() {
    let world = World::start("").await;
    world.owner.define("mine", "return 1").await;
    let file = world.export().await;
    let good = open(&file);
    let names: Vec<_> = good.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["manifest.json", "secrets.json", "config.yaml", "sigil.db"]);
    assert_eq!(serde_json::from_slice::<Value>(&good[0].bytes).unwrap()["format"], 2);

    let with = |new: Member| {
        let mut members = good.clone();
        match members.iter_mut().find(|old| old.name == new.name) {
            Some(old) => *old = new,
            None => members.push(new),
        }
        seal(&members)
    };
    let whole = seal(&good);
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let outside = world.home.path().join("escaped");
    let link = Member { kind: EntryType::Symlink, ..member("schemas/link", "") };
    let command = "sigil: { upstreams: { gpu: { url: 'http://127.0.0.1:9', restart_command: [my-restart] } } }";
    let cases = [
        (whole[..whole.len() - 1].to_vec(), 400, "cut short"),
        (whole[..whole.len() / 2].to_vec(), 400, "cut short"),
        (whole[..40].to_vec(), 400, "cut short"),
        (flipped, 400, "damaged"),
        (Vec::new(), 400, "not an export"),
        (seal(&[member("notes.txt", "hello")]), 400, "not an export"),
        (seal(&good[..3]), 400, "damaged"),
        (with(member("manifest.json", r#"{"format": 3}"#)), 400, "newer version"),
        (with(member("../../escaped", "x")), 400, "no export does"),
        (with(member("schemas/../../../escaped", "x")), 400, "no export does"),
        (with(member(r"schemas/..\..\..\escaped", "x")), 400, "no export does"),
        (with(member(outside.to_str().unwrap(), "x")), 400, "no export does"),
        (with(member("owner.token", "sgl_x")), 400, "no export does"),
        (with(member("databases/notes.txt", "x")), 400, "no export does"),
        (with(link), 400, "no export does"),
        (
            with(member("sigil.db", "not a database, though long enough to be read as one")),
            400,
            "database",
        ),
        (with(member("config.yaml", "sigil: { slotz: 1 }")), 400, "settings"),
        (with(member("config.yaml", command)), 403, "restart_command"),
    ];
    let before = files_in(world.home.path());
    for (bytes, status, cause) in cases {
        fs::write(&file, bytes).unwrap();
        let reply = world.import(&file, json!({ "replace": true })).await;
        assert_has(&reply.text, cause);
        reply.expect(status);
        assert_eq!(files_in(world.home.path()), before, "{cause}");
    }

    fs::write(&file, whole).unwrap();
    let wrong = world.import(&file, json!({ "replace": true, "passphrase": "wrong horse" })).await;
    assert_eq!(wrong.expect(400)["field"], "passphrase");
    assert_has(&world.import(&outside, json!({})).await.text, "cannot be read");
    world.import(&file, json!({ "dry_run": true })).await.expect(200);
    assert_eq!(files_in(world.home.path()), before);
    world.owner.call("mine").await.ok();
}
