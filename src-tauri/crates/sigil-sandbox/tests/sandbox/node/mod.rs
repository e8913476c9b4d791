//! Node.js's APIs. The cases in `subjects` run here and on the real Node, and the answers are compared.
//! `PARITY` narrows that to the subjects that begin with one of its words.

mod files;
mod imports;

use std::fs;
use std::path::Path;
use std::process::Command;

use http::{Response, StatusCode};
use http_body_util::BodyExt;
use sigil_sandbox::{BoxError, Node, Program, Sandbox, Source};
use tempfile::TempDir;

use crate::rig::*;
use crate::workerd::Subject;

const HOME: &str = "/home/ann";

fn with_node(source: Source) -> Program {
    let node = Node { home: HOME.to_owned(), working_folder: "/work".to_owned() };
    Program { node: Some(node), ..program(source) }
}

/// A module that has Node's APIs, and for its calls the files of a new folder.
async fn on_disk(sandbox: &Sandbox, code: &str) -> Result<(Rig, TempDir), BoxError> {
    let rig = Rig::load(sandbox, with_node(Source::Module(code.into())), LIMITS).await?;
    let folder = tempfile::tempdir()?;
    rig.seen.folder.get_or_init(|| folder.path().to_owned());
    Ok((rig, folder))
}

#[tokio::test]
async fn the_sandbox_answers_as_node_does() {
    let wanted = std::env::var("PARITY").unwrap_or_default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sandbox/node");
    let sandbox = sandbox();
    let mut faults = Vec::new();
    let mut count = 0;
    for file in fs::read_dir(folder.join("subjects")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        if !wanted.is_empty() && !wanted.split_whitespace().any(|word| name.starts_with(word)) {
            continue;
        }
        let subject = ask_node(&folder.join("run.js"), &name);
        for case in &subject.cases {
            let ours = answer(&sandbox, &subject.code, &case.name).await;
            let ours = ours.unwrap_or_else(|failure| format!("failed: {failure:?}"));
            faults.extend(case.fault(&subject, &ours).map(|it| it.replace("workerd ", "Node.js ")));
            count += 1;
        }
    }
    assert!(faults.is_empty(), "{} of {count} cases:\n{}", faults.len(), faults.join("\n"));
    println!("{count} cases");
}

#[tokio::test]
async fn with_folders_on_windows_paths_are_windows_paths() {
    let code = r#"
        import path from 'node:path';
        import { fileURLToPath, pathToFileURL } from 'node:url';
        const file = path.resolve('notes', 'a b.txt');
        const seen = [process.platform, file, path.basename(file), path.relative(process.cwd(), file),
            pathToFileURL(file).href, fileURLToPath(pathToFileURL(file))];
        export default { fetch: () => new Response(seen.join('|')) };"#;
    let node = Node { home: r"C:\Users\ann".into(), working_folder: r"D:\work".into() };
    let program = Program { node: Some(node), ..program(Source::Module(code.into())) };
    let sandbox = sandbox();
    let rig = Rig::load(&sandbox, program, LIMITS).await.unwrap();
    assert_eq!(
        bytes(rig.get("/").await.unwrap().into_body()).await,
        r"win32|D:\work\notes\a b.txt|a b.txt|notes\a b.txt|file:///D:/work/notes/a%20b.txt|D:\work\notes\a b.txt"
    );
}

fn ask_node(runner: &Path, subject: &str) -> Subject {
    let home = tempfile::tempdir().unwrap();
    let output = (Command::new("node").arg(runner).arg(subject).current_dir(&home).env_clear())
        .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SystemRoot"))
        .envs([("HOME", home.path().as_os_str()), ("TZ", "UTC".as_ref())])
        .output()
        .unwrap();
    assert!(output.status.success(), "{subject}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// From an instance of its own, so that no case leans on what another has loaded or written.
async fn answer(sandbox: &Sandbox, code: &str, name: &str) -> Result<String, BoxError> {
    let (rig, _folder) = on_disk(sandbox, code).await?;
    let call = async {
        let body = rig.get(&format!("/{name}")).await?.into_body().collect().await?;
        Ok(String::from_utf8(body.to_bytes().into())?)
    };
    let answer: Result<_, BoxError> = tokio::select! {
        answer = call => answer,
        () = reflect(&rig.seen) => unreachable!(),
    };
    match rig.logs().into_iter().find(|log| log.starts_with("Uncaught")) {
        Some(log) => Err(log.into()),
        None => answer,
    }
}

/// Answers each request with its own body, and the status and `reply-` headers that it asks for.
async fn reflect(seen: &Seen) {
    let mut unanswered = Vec::new();
    loop {
        let Asked { request, reply } = seen.fetches.next().await;
        let (head, body) = request.into_parts();
        if head.uri.path() == "/hang" {
            unanswered.push(reply);
            continue;
        }
        let mut response = Response::builder()
            .header("x-method", head.method.as_str())
            .header("x-path", head.uri.path_and_query().unwrap().as_str());
        for (name, value) in &head.headers {
            response = match (name.as_str(), name.as_str().strip_prefix("reply-")) {
                (_, Some(name)) => response.header(name, value),
                ("authorization", _) => response.header("x-authorization", value),
                ("x-status", _) => response.status(StatusCode::from_bytes(value.as_ref()).unwrap()),
                _ => response,
            };
        }
        drop(reply.send(Ok(response.body(whole(bytes(body).await)).unwrap())));
    }
}
