//! Keeps agents' arguments away from our home. A file server that was given the owner's home folder
//! could otherwise read our keys, or write a command into `config.yaml`.

use std::path::{Path, PathBuf};

use rmcp::model::JsonObject;
use serde_json::Value;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::paths::{expand, normalize, real};

use crate::{Server, Services};

const LONGEST_PATH: usize = 4096;

/// Gives the arguments back, unless one of them is a path in our home, or where `config.yaml` leads.
pub(crate) async fn check(
    server: &Server,
    services: &Services,
    arguments: JsonObject,
) -> ApiResult<JsonObject> {
    if server.config.url.is_some() {
        return Ok(arguments);
    }
    let (home, user) = (services.home.clone(), services.user.home.clone());
    // A server reads a relative path from its working folder, or from a folder that it was given.
    let cwd = server.config.cwd.as_deref().unwrap_or(Path::new("~"));
    let given = server.config.command.iter().skip(1).map(|word| expand(Path::new(&word.0), &user));
    let mut folders: Vec<_> = given.filter(|it| it.is_absolute()).collect();
    folders.push(user.join(expand(cwd, &user)));
    let name = server.name.clone();
    let look = move || {
        let [home, config] = home.real_places();
        let folders: Vec<_> = folders.iter().filter(|it| it.is_dir()).map(|it| real(it)).collect();
        // The owner may have given it a folder in there.
        let is_ours = |path: PathBuf| {
            path == config
                || path.starts_with(&home)
                    && !folders.iter().any(|it| it.starts_with(&home) && path.starts_with(it))
        };
        let is_refused = |text: &str| {
            let file = url::Url::parse(text).ok().and_then(|it| it.to_file_path().ok());
            let path = expand(file.as_deref().unwrap_or(Path::new(text)), &user);
            // Servers differ in whether they follow links before or after `..`.
            let mut places = folders.iter().map(|folder| folder.join(&path));
            places.any(|it| is_ours(normalize(&real(&it))) || is_ours(real(&normalize(&it))))
        };
        if arguments.values().any(|it| has_text(it, &is_refused)) {
            let sentence = format!(
                "An argument is a path in Sigil Console's own folder, so {name} was not called."
            );
            return Err(ErrorCode::Forbidden.says(sentence));
        }
        Ok(arguments)
    };
    tokio::task::spawn_blocking(look).await?
}

fn has_text(value: &Value, fits: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => {
            text.len() <= LONGEST_PATH && fits(text.trim().trim_matches(['"', '\'']))
        }
        Value::Array(items) => items.iter().any(|it| has_text(it, fits)),
        Value::Object(fields) => fields.values().any(|it| has_text(it, fits)),
        _ => false,
    }
}
