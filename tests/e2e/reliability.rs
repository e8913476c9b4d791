//! Crashes, failing disks, damaged and older homes, and files as people really save them.

mod bounds;
mod fixtures;
mod input;
mod kills;
#[cfg(unix)]
mod pauses;
mod storage;
mod upgrades;

use std::fs;
use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use crate::support::*;

const SERVE: &str = "serve --listen 127.0.0.1:0";

async fn connect(database: &Path) -> SqliteConnection {
    SqliteConnectOptions::new().filename(database).create_if_missing(true).connect().await.unwrap()
}

/// The first column of each row, which must be text.
pub async fn ask_database(database: &Path, sql: &'static str) -> Vec<String> {
    let mut connection = connect(database).await;
    let rows = sqlx::query_scalar(sql).fetch_all(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    rows
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

async fn alert(owner: &Caller, code: &str) -> Option<String> {
    let status = owner.get("/_api/status").await.expect(200);
    let alert = status["alerts"].as_array().unwrap().iter().find(|alert| alert["code"] == code)?;
    Some(alert["message"].as_str().unwrap().to_owned())
}
