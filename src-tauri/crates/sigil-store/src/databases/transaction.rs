//! Runs a list of statements as one transaction, and writes what each gives as JSON.

use std::io;
use std::time::Instant;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthContext, Authorization};
use rusqlite::types::ValueRef;
use rusqlite::{Batch, Connection, ErrorCode, Row, StatementStatus, TransactionState};
use serde::Deserialize;
use serde_json::json;

use super::connection::{self, PAGE_BYTES};
use super::param::Param;
use super::wire::{Client, RESULT_BYTES, SqlError};

const OWNERS_ROWS: usize = 1000;
const LARGEST_EXACT_INTEGER: u64 = 1 << 53;

/// `sql` may hold several, and then gives the last one's rows.
#[derive(Deserialize)]
struct Statement {
    sql: String,
    params: Vec<Param>,
}

/// Leaves the transaction open if it has failed or changed anything.
pub fn run(
    connection: &mut Connection,
    statements: &[u8],
    client: Client,
    most_bytes: u64,
) -> Result<Vec<u8>, SqlError> {
    let statements: Vec<Statement> =
        serde_json::from_slice(statements).map_err(|it| SqlError::Refused(it.to_string()))?;
    // SQLite never sets this below the present size, so a database over its quota can still shrink.
    let most_pages = (most_bytes / PAGE_BYTES).clamp(1, u32::MAX.into()) as u32;
    connection.pragma_update(None, "max_page_count", most_pages)?;
    connection.execute_batch(connection::USUAL_FLAGS)?;
    connection.execute_batch("BEGIN")?;

    let mut json = vec![b'['];
    connection.authorizer(Some(connection::authorize))?;
    let written = statements.iter().try_for_each(|statement| {
        write_table(connection, statement, client, &mut json).map(|()| json.push(b','))
    });
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    written?;
    close_list(&mut json);

    if connection.transaction_state(None::<&str>)? != TransactionState::Write {
        connection.execute_batch("COMMIT")?;
    }
    Ok(json)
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
    if json.len() > RESULT_BYTES { Err(SqlError::TooLarge) } else { Ok(()) }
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
            ErrorCode::OutOfMemory => return Self::OutOfMemory,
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
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => "CORRUPT",
            ErrorCode::DatabaseBusy => "BUSY",
            ErrorCode::SystemIoFailure | ErrorCode::CannotOpen => "IOERR",
            _ => "ERROR",
        };
        Self::Refused(format!("{message}: SQLITE_{name}"))
    }
}
