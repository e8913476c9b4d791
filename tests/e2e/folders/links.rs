//! Links, and renames that could make use of them.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[tokio::test]
async fn no_link_leads_out_and_one_that_stays_inside_is_followed() {
    let disk = Disk::start().await;
    let out = |name: &str| disk.path("out").join(name);
    fs::create_dir(out("deep")).unwrap();
    for (link, target) in [
        ("absolute", disk.path("private/key")),
        ("relative", "../private/key".into()),
        ("folder", "../private".into()),
        ("readable", "../in/a.txt".into()),
        ("deep/up", "../private/key".into()),
        ("deep/near", "../b.txt".into()),
    ] {
        symlink(target, out(link)).unwrap();
    }
    let attempts = json!([
        ["readFileSync", out("absolute")],
        ["readFileSync", out("relative")],
        ["readFileSync", out("folder/key")],
        ["readdirSync", out("folder")],
        ["statSync", out("relative")],
        ["realpathSync", out("relative")],
        ["writeFileSync", out("relative"), "new"],
        ["writeFileSync", out("readable"), "new"],
        ["appendFileSync", out("absolute"), "new"],
        ["writeFileSync", out("folder/planted"), "new"],
        ["mkdirSync", out("folder/made")],
        ["copyFileSync", out("relative"), out("taken")],
        ["renameSync", out("folder/key"), out("taken")],
        ["unlinkSync", out("folder/key")],
    ]);
    let count = attempts.as_array().unwrap().len();
    assert_eq!(disk.each(attempts).await, json!(vec!["EACCES"; count]));
    // Moved up a level, this link would lead out.
    let moved = json!([["renameSync", out("deep/up"), out("up")], ["readFileSync", out("up")], ["rmSync", out("folder"), { "recursive": true }]]);
    assert_eq!(disk.each(moved).await, json!(["ok", "EACCES", "ok"]));
    assert_eq!(["private/key", "in/a.txt"].map(|it| disk.read(it)), ["secret", "granted"]);
    assert_eq!(fs::read_dir(disk.path("private")).unwrap().count(), 1);

    fs::set_permissions(out("b.txt"), fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(disk.each(json!([["writeFileSync", out("deep/near"), "new"]])).await, json!(["ok"]));
    assert!(out("deep/near").is_symlink());
    assert_eq!(
        (
            disk.read("out/b.txt").as_str(),
            out("b.txt").metadata().unwrap().permissions().mode() & 0o777
        ),
        ("new", 0o600)
    );
}

#[tokio::test]
async fn renaming_a_link_into_the_place_of_a_granted_folder_does_not_move_the_grant() {
    let disk = Disk::start().await;
    fs::create_dir(disk.path("out/reports")).unwrap();
    symlink(disk.path("private"), disk.path("out/link")).unwrap();
    let request =
        json!({ "name": "reader", "folders": [disk.path("out/reports")], "execute": TRY_EACH });
    disk.grant(request.clone()).await;
    let swap = json!([
        ["rmdirSync", disk.path("out/reports")],
        ["renameSync", disk.path("out/link"), disk.path("out/reports")]
    ]);
    assert_eq!(disk.each(swap).await, json!(["ok", "ok"]));

    let told = disk
        .alice
        .post("/run/reader", json!({ "all": [["readFileSync", "key"]], "full": true }))
        .await;
    assert_has(&told.ok(), "now leads elsewhere");
    let asked = disk.alice.deploy(request).await.expect(202);
    assert_eq!(asked["needs"][0]["grant"], format!("READ:{}", disk.path("private").display()));
}

#[tokio::test]
async fn a_link_to_the_apps_home_is_no_way_in_and_a_pipe_holds_nothing_up() {
    let disk = Disk::start().await;
    symlink(disk.world.home.path(), disk.path("innocent")).unwrap();
    let refusal = disk
        .alice
        .deploy(json!({ "name": "a", "folders": [disk.path("innocent")], "execute": "return 1" }))
        .await;
    assert_has(refusal.refused(400, "invalid_request"), "own data");
    assert!(
        std::process::Command::new("mkfifo").arg(disk.path("in/pipe")).status().unwrap().success()
    );
    assert_eq!(disk.each(json!([["readFileSync", "pipe"]])).await, json!(["EINVAL"]));
}
