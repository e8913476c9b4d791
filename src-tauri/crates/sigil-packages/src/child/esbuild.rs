//! Runs the esbuild that is built into this program.
//!
//! A module that a package imports and that is not there is left out of the bundle, and esbuild runs
//! again. The package then fails by name if it does load it. The same goes for any file outside the
//! working folder, on a system that did not keep esbuild from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Deserialize;
use sigil_api::text::shorten;

use crate::job::{Failure, Job, OUTPUT};

const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/esbuild"));
const ENTRY: &str = "entry.mjs";
const LOG: &str = "esbuild.log";
const METAFILE: &str = "meta.json";
const RUNS: usize = 4;
const POLL: Duration = Duration::from_millis(5);

/// Of a package's builds, the one for Workers is taken, and else the one that Node.js would take.
/// The one for browsers never is, since it may need a DOM.
const OPTIONS: [&str; 20] = [
    "--bundle",
    "--format=esm",
    "--platform=node",
    "--conditions=workerd,worker",
    "--main-fields=main,module",
    "--resolve-extensions=.js,.json,.mjs,.cjs,.node",
    "--loader:.node=js",
    "--target=es2023",
    "--minify-whitespace",
    "--keep-names",
    "--legal-comments=eof",
    "--preserve-symlinks",
    "--tsconfig-raw={}",
    "--log-level=error",
    "--log-limit=0",
    "--external:cloudflare:*",
    r#"--define:process.env.NODE_ENV="production""#,
    r#"--define:import.meta.url="file:///bundle/packages.js""#,
    r#"--define:__dirname="/bundle""#,
    r#"--define:__filename="/bundle/packages.js""#,
];
/// esbuild does not know of these names, so they are ones that no package has.
const BANNER: &str = concat!(
    r#"import{createRequire as $igilCreateRequire}from"node:module";"#,
    r#"const require=$igilCreateRequire("/bundle/packages.js"),"#,
    r#"$igilEndings={get:(files,path)=>files[path]??files[path+".js"]??files[path+".json"]??files[path+"/index.js"]};"#,
);
/// For `require("./locale/" + name)`, esbuild bundles each file that fits, but finds one only by its
/// whole name. This wraps its helper in one that tries the endings that Node.js does.
const GLOB: (&str, &str) =
    ("var __glob=", "var __glob=files=>$igilGlob(new Proxy(files,$igilEndings)),$igilGlob=");

/// One of esbuild's errors.
#[derive(Debug, PartialEq, Eq)]
struct Message<'a> {
    text: &'a str,
    /// The file, from the working folder, and the line.
    place: Option<(&'a str, usize)>,
}

#[derive(Deserialize)]
struct Metafile {
    inputs: BTreeMap<String, Input>,
}

#[derive(Deserialize)]
struct Input {
    imports: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    path: String,
    /// As it was written. Absent unless it is bundled.
    original: Option<String>,
}

pub fn bundle(job: &Job, folder: &Path, parent: &Receiver<()>) -> Result<(), Failure> {
    let program = folder.join("esbuild").with_extension(std::env::consts::EXE_EXTENSION);
    install(&program)?;
    fs::write(folder.join(ENTRY), &job.entry)?;

    let mut left_out = BTreeSet::new();
    for _ in 0..RUNS {
        let before = left_out.len();
        if run(&program, folder, &left_out, parent)? {
            let metafile: Metafile = serde_json::from_slice(&fs::read(folder.join(METAFILE))?)
                .map_err(io::Error::from)?;
            if metafile.inputs.keys().all(|path| is_inside(path)) {
                let bundle = fs::read_to_string(folder.join(OUTPUT))?;
                return Ok(fs::write(folder.join(OUTPUT), bundle.replacen(GLOB.0, GLOB.1, 1))?);
            }
            for (importer, input) in metafile.inputs.iter().filter(|(path, _)| is_inside(path)) {
                let outside = input.imports.iter().filter(|edge| !is_inside(&edge.path));
                left_out.extend(
                    outside.filter_map(|edge| Some(external(edge.original.as_ref()?, importer))),
                );
            }
        } else {
            let log = String::from_utf8_lossy(&fs::read(folder.join(LOG))?).into_owned();
            for message in messages(&log) {
                left_out.insert(to_leave_out(&message, job)?);
            }
        }
        if left_out.len() == before {
            break;
        }
    }
    Err(Failure::Other("its packages could not be bundled. They may be too large, or import files that are not theirs".into()))
}

fn install(program: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    options.write(true).create_new(true).open(program)?.write_all(PROGRAM)
}

/// Returns whether it succeeded.
fn run(
    program: &Path,
    folder: &Path,
    left_out: &BTreeSet<String>,
    parent: &Receiver<()>,
) -> io::Result<bool> {
    let log = File::create(folder.join(LOG))?;
    let mut command = Command::new(program);
    command
        .arg(ENTRY)
        .args(OPTIONS)
        .arg(format!("--banner:js={BANNER}{}", super::rewrite::HELPER))
        .args([format!("--outfile={OUTPUT}"), format!("--metafile={METAFILE}")]);
    command.args(left_out.iter().map(|it| format!("--external:{it}")));
    // Go would interrupt its threads with signals, which the filter forbids.
    sigil_process::admit(command.env("GODEBUG", "asyncpreemptoff=1"))?;
    let mut child = command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.success());
        }
        if parent.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
            // On Linux the filter forbids this, and esbuild ends with this process instead.
            child.kill().and_then(|()| child.wait())?;
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
}

/// The program has no other form of output. Its version is pinned, and the tests cover each wording.
fn messages(log: &str) -> impl Iterator<Item = Message<'_>> {
    let starts = ["✘ [ERROR] ", "X [ERROR] "];
    let mut lines = log.lines().filter(|line| !line.is_empty()).peekable();
    std::iter::from_fn(move || {
        let text =
            lines.find_map(|line| starts.iter().find_map(|start| line.strip_prefix(start)))?;
        let place = lines.peek().and_then(|line| {
            let (rest, _column) = line.strip_prefix("    ")?.strip_suffix(':')?.rsplit_once(':')?;
            let (file, line) = rest.rsplit_once(':')?;
            Some((file, line.parse().ok()?))
        });
        Some(Message { text, place })
    })
}

/// The `--external` that gets past this error, if it is of a module that a package cannot have.
fn to_leave_out(&Message { text, place }: &Message<'_>, job: &Job) -> Result<String, Failure> {
    let Some((file, line)) = place.filter(|(file, _)| is_inside(file)) else {
        // It could quote that file.
        return Err(Failure::Other("a package imports a file that is not its own".into()));
    };
    let last_quoted = text.rsplit('"').nth(1);
    match (file, text.starts_with("Could not resolve"), last_quoted) {
        (ENTRY, true, Some(specifier)) if job.optional_lines.contains(&line) => {
            Ok(specifier.into())
        }
        (ENTRY, true, _) => Err(Failure::Entry { line, missing_export: None }),
        (ENTRY, _, Some(name)) if text.starts_with("No matching export") => {
            Err(Failure::Entry { line, missing_export: Some(name.into()) })
        }
        (_, true, Some(specifier)) => Ok(external(specifier, file)),
        _ => {
            let holds_it = |it: &&crate::job::Tarball| file.starts_with(&format!("{}/", it.path));
            let place = match job.packages.iter().rfind(holds_it) {
                Some(package) => {
                    format!("{}, in {}", package.label, &file[package.path.len() + 1..])
                }
                None => "its imports".into(),
            };
            Err(Failure::Other(format!(
                "{} cannot be bundled: {}",
                shorten(&place, 300),
                shorten(text, 500)
            )))
        }
    }
}

fn external(specifier: &str, importer: &str) -> String {
    match importer.rsplit_once('/').filter(|_| specifier.starts_with('.')) {
        Some((folder, _)) => format!("./{folder}/{specifier}"),
        None => specifier.to_owned(),
    }
}

/// esbuild gives paths from the working folder. One in `<…>` is a `data:` URL.
fn is_inside(path: &str) -> bool {
    path == ENTRY || path.starts_with("node_modules/") || path.starts_with("<data:")
}
