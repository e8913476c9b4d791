//! Lays out the code in the tarballs as a `node_modules` folder, of plain files and nothing else.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;
use sigil_api::text::shorten;
use tar::Archive;

use super::rewrite;
use crate::job::{Failure, Job, Tarball};

const CODE: [&str; 4] = [".js", ".mjs", ".cjs", ".json"];
/// No other file that is larger goes into the code that reads it.
const DATA_BYTES: u64 = 1 << 20;
const DATA_BYTES_OF_A_PACKAGE: usize = 8 << 20;
/// What a file is taken to cost beside its bytes, so that the limit also bounds their number.
const FILE_BYTES: u64 = 4 << 10;

pub fn unpack_all(job: &Job, folder: &Path) -> Result<(), Failure> {
    let mut room = job.unpacked_bytes;
    for package in &job.packages {
        let unpacked = BufReader::new(File::open(folder.join(&package.file))?);
        let mut archive = Archive::new(GzDecoder::new(unpacked).take(room + 1));
        let files = unpack(&mut archive, package, &folder.join(&package.path), room / FILE_BYTES);
        let read = room + 1 - archive.into_inner().limit();
        let too_large = Failure::TooLarge(job.unpacked_bytes);
        if read > room {
            return Err(too_large);
        }
        room = room.checked_sub(read + files? * FILE_BYTES).ok_or(too_large)?;
    }
    Ok(())
}

/// Returns how many files it wrote. It stops after one more than `most`.
fn unpack(
    archive: &mut Archive<impl Read>,
    package: &Tarball,
    to: &Path,
    most: u64,
) -> Result<u64, Failure> {
    let label = &package.label;
    let damaged = |error: io::Error| {
        Failure::Other(format!("the tarball of {label} cannot be unpacked ({error})"))
    };
    let (mut files, mut data, mut readers) = (0, HashMap::new(), Vec::new());
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let steps = inner_path(&path).ok_or_else(|| {
            Failure::Other(format!(
                "the tarball of {label} is refused, since its path {:?} leads out of the package",
                shorten(&path, 200)
            ))
        })?;
        // As npm does, links are left out.
        let Some(name) = steps.last().filter(|_| entry.header().entry_type().is_file()) else {
            continue;
        };
        let is_addon = name.ends_with(".node");
        if package.is_imported && (is_addon || steps == ["binding.gyp"]) {
            return Err(Failure::Native { path: package.path.clone() });
        }
        let is_code = is_addon || CODE.iter().any(|it| name.ends_with(it));
        let is_small = entry.size() <= DATA_BYTES;
        if !(is_code || is_small) || path.contains(':') {
            continue;
        }
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        if is_code {
            let file = to.join(steps.join("/"));
            fs::create_dir_all(file.parent().unwrap_or(to)).map_err(damaged)?;
            if is_addon {
                bytes = refusal(label).into_bytes();
            }
            fs::write(file, &bytes).map_err(damaged)?;
            if !name.ends_with(".json") && str::from_utf8(&bytes).is_ok_and(rewrite::may_apply) {
                readers.push(steps.join("/"));
            }
        }
        if is_small {
            data.insert(steps.join("/"), bytes);
        }
        files += u64::from(is_code);
        if files > most {
            break;
        }
    }
    rewrite_all(&readers, &data, to).map_err(damaged)?;
    Ok(files)
}

/// The paths are from the package's folder, `to`.
fn rewrite_all(readers: &[String], data: &HashMap<String, Vec<u8>>, to: &Path) -> io::Result<()> {
    let mut room = DATA_BYTES_OF_A_PACKAGE;
    for reader in readers {
        let mut beside = |path: &str| {
            let bytes = data.get(&follow(reader, path)?)?;
            room = room.checked_sub(bytes.len())?;
            Some(bytes.clone())
        };
        let file = to.join(reader);
        if let Some(text) = rewrite::rewrite(&fs::read_to_string(&file)?, &mut beside) {
            fs::write(file, text)?;
        }
    }
    Ok(())
}

/// Where `path` leads from the folder of `file`, unless that is out of the package.
fn follow(file: &str, path: &str) -> Option<String> {
    let mut steps: Vec<_> = file.split('/').collect();
    for step in [".."].into_iter().chain(path.split('/')) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            step => steps.push(step),
        }
    }
    Some(steps.join("/"))
}

/// Its steps after the first, which is usually `package`. `None` if on any system it could lead out.
fn inner_path(path: &str) -> Option<Vec<&str>> {
    let steps: Vec<_> = path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    // Windows takes no notice of spaces after the dots.
    let leads_out =
        path.starts_with(['/', '\\']) || steps.iter().any(|step| step.trim_end() == "..");
    (!leads_out).then(|| steps.into_iter().skip(1).collect())
}

/// Stands in for the addon of a dependency, which often has JavaScript to fall back on.
fn refusal(label: &str) -> String {
    let message = format!("{label} needs a native addon, and only JavaScript runs here.");
    format!("module.exports = undefined; throw new Error({});", serde_json::Value::from(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_loses_its_first_step_and_never_leads_out() {
        assert_eq!(inner_path("./package//lib/a..b.js").unwrap(), ["lib", "a..b.js"]);
        for path in [
            "package/../../a.js",
            "/package/a.js",
            "../a.js",
            r"package\..\..\a.js",
            "package/.. /a.js",
        ] {
            assert_eq!(inner_path(path), None, "{path}");
        }
    }
}
