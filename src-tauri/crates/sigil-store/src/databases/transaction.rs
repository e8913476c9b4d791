//! Runs a list of statements as one transaction, and writes what each gives as JSON.

use std::io;
use std::time::Instant;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthContext, Authorization};
use rusqlite::types::ValueRef;
use rusqlite::{Batch, Connection, ErrorCode, Row, StatementStatus};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::connection::{self, PAGE_BYTES};
use super::param::Param;

const RESULT_BYTES: usize = 25 << 20;
const OWNERS_ROWS: usize = 1000;
/// Of SQLite's virtual machine, between two looks at whether to stop.
const STEPS: i32 = 200;
const LARGEST_EXACT_INTEGER: u64 = 1 << 53;

/// `sql` may hold several, and then gives the last one's rows.
#[derive(Deserialize)]
pub struct Statement {
    pub sql: String,
    pub params: Vec<Param>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Capability,
    /// Gets only the first rows, and exact integers.
    Owner {
        may_write: bool,
    },
}

pub struct Bounds {
    pub client: Client,
    pub stop: CancellationToken,
    /// The most that the database may grow to.
    pub bytes: u64,
}

/// Each is worded as the rest of a sentence, and SQLite's own as D1 words them.
#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error("{0}")]
    Refused(String),
    #[error("it would change the database")]
    WouldWrite,
    #[error("it ran for longer than the call may, so it was stopped and changed nothing")]
    Stopped,
    #[error("the agent's databases are full (agents.d1_quota_mb), or the disk is: SQLITE_FULL")]
    Full,
    #[error("an agent can have at most {0} databases")]
    TooMany(usize),
    #[error("the result is over {} MB. Ask for fewer rows or columns at once", RESULT_BYTES >> 20)]
    TooLarge,
    #[error("the database's file cannot be used ({0})")]
    File(#[from] io::Error),
}

pub fn run(
    connection: &mut Connection,
    statements: &[Statement],
    bounds: Bounds,
) -> Result<Vec<u8>, SqlError> {
    let Bounds { client, stop, bytes } = bounds;
    if stop.is_cancelled() {
        return Err(SqlError::Stopped);
    }
    // SQLite never sets this below the present size, so a database over its quota can still shrink.
    connection.pragma_update(
        None,
        "max_page_count",
        (bytes / PAGE_BYTES).clamp(1, u32::MAX.into()) as u32,
    )?;
    connection.execute_batch("BEGIN")?;
    let tables = guarded(connection, stop, |connection| {
        let mut json = vec![b'['];
        for statement in statements {
            write_table(connection, statement, client, &mut json)?;
            json.push(b',');
        }
        close_list(&mut json);
        Ok(json)
    });
    let committed =
        tables.and_then(|json| Ok(connection.execute_batch("COMMIT").map(|()| json)?));
    if !connection.is_autocommit() {
        connection.execute_batch("ROLLBACK")?;
    }
    committed
}

/// Runs `work` under the rules for an agent's SQL.
fn guarded<T>(
    connection: &mut Connection,
    stop: CancellationToken,
    work: impl FnOnce(&Connection) -> Result<T, SqlError>,
) -> Result<T, SqlError> {
    connection.progress_handler(STEPS, Some(move || stop.is_cancelled()))?;
    connection.authorizer(Some(connection::authorize))?;
    let result = work(connection);
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    connection.progress_handler(0, None::<fn() -> bool>)?;
    result
}

fn write_table(
    connection: &Connection,
    statement: &Statement,
    client: Client,
    json: &mut Vec<u8>,
) -> Result<(), SqlError> {
    let (began, changes_before) = (Instant::now(), connection.total_changes());
    let (start, size_before) = (json.len(), connection::size(connection)?);
    let (mut rows_read, mut has_bound, mut is_truncated) = (0, false, false);
    let mut batch = Batch::new(connection, &statement.sql);
    while let Some(mut prepared) = batch.next()? {
        if !prepared.readonly() && client == (Client::Owner { may_write: false }) {
            return Err(SqlError::WouldWrite);
        }
        if prepared.parameter_count() > 0 {
            bind(&mut prepared, &statement.params)?;
            has_bound = true;
        }
        json.truncate(start);
        json.extend(
            format!("{{\"columns\":{},\"rows\":[", json!(Vec::from_iter(prepared.column_names())))
                .bytes(),
        );
        let (columns, is_read_only) = (prepared.column_count(), prepared.readonly());
        let (mut rows, mut count) = (prepared.raw_query(), 0);
        is_truncated = false;
        while let Some(row) = rows.next()? {
            is_truncated = client != Client::Capability && count == OWNERS_ROWS;
            match is_truncated {
                true if is_read_only => break,
                true => continue,
                false => write_row(row, columns, client, json)?,
            }
            count += 1;
        }
        drop(rows);
        rows_read += count.max(prepared.get_status(StatementStatus::FullscanStep) as usize);
        close_list(json);
    }
    if json.len() == start {
        return Err(SqlError::Refused("SQL code did not contain a statement.".into()));
    }
    if !has_bound && !statement.params.is_empty() {
        return Err(wrong_count());
    }
    let changes = connection.total_changes() - changes_before;
    let size = connection::size(connection)?;
    let meta = json!({
        "duration": began.elapsed().as_secs_f64() * 1000.0,
        "changes": changes,
        "last_row_id": connection.last_insert_rowid(),
        "changed_db": changes > 0 || size != size_before,
        "size_after": size,
        "rows_read": rows_read,
        "rows_written": changes,
    });
    json.extend(format!(",\"truncated\":{is_truncated},\"meta\":{meta}}}").bytes());
    Ok(())
}

fn bind(prepared: &mut rusqlite::Statement<'_>, params: &[Param]) -> Result<(), SqlError> {
    if prepared.parameter_count() != params.len() {
        return Err(wrong_count());
    }
    for (place, Param(value)) in (1_usize..).zip(params) {
        prepared.raw_bind_parameter(place, value)?;
    }
    Ok(())
}

fn write_row(
    row: &Row<'_>,
    columns: usize,
    client: Client,
    json: &mut Vec<u8>,
) -> Result<(), SqlError> {
    json.push(b'[');
    for column in 0..columns {
        let out = &mut *json;
        let written = match row.get_ref(column)? {
            ValueRef::Null => serde_json::to_writer(out, &()),
            ValueRef::Integer(number)
                if client != Client::Capability
                    && number.unsigned_abs() > LARGEST_EXACT_INTEGER =>
            {
                serde_json::to_writer(out, &number.to_string())
            }
            ValueRef::Integer(number) => serde_json::to_writer(out, &number),
            ValueRef::Real(number) => serde_json::to_writer(out, &number),
            ValueRef::Text(text) => serde_json::to_writer(out, &String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => serde_json::to_writer(out, bytes),
        };
        written.map_err(io::Error::from)?;
        json.push(b',');
        if json.len() > RESULT_BYTES {
            return Err(SqlError::TooLarge);
        }
    }
    close_list(json);
    json.push(b',');
    Ok(())
}

fn close_list(json: &mut Vec<u8>) {
    json.pop_if(|last| *last == b',');
    json.push(b']');
}

fn wrong_count() -> SqlError {
    SqlError::Refused("Wrong number of parameter bindings for SQL query.".into())
}

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        let (code, message) = match error {
            rusqlite::Error::SqliteFailure(failure, message) => {
                (failure.code, message.unwrap_or_else(|| failure.to_string()))
            }
            rusqlite::Error::SqlInputError { error, msg, offset, .. } => {
                (error.code, format!("{msg} at offset {offset}"))
            }
            other => return Self::Refused(other.to_string()),
        };
        let name = match code {
            ErrorCode::OperationInterrupted => return Self::Stopped,
            ErrorCode::DiskFull => return Self::Full,
            ErrorCode::AuthorizationForStatementDenied => {
                return Self::Refused(format!(
                    "{message}: SQLITE_AUTH. There is no BEGIN, SAVEPOINT, ATTACH or temporary table, and few \
                     PRAGMAs. For a transaction, use batch()"
                ));
            }
            ErrorCode::ConstraintViolation => "CONSTRAINT",
            ErrorCode::TooBig => "TOOBIG",
            ErrorCode::TypeMismatch => "MISMATCH",
            ErrorCode::OutOfMemory => "NOMEM",
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => "CORRUPT",
            ErrorCode::DatabaseBusy => "BUSY",
            ErrorCode::SystemIoFailure | ErrorCode::CannotOpen => "IOERR",
            _ => "ERROR",
        };
        Self::Refused(format!("{message}: SQLITE_{name}"))
    }
}
