//! How a database is opened, and what an agent's SQL may do in it.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::wire::{MEMORY_BYTES, SqlError};

pub const PAGE_BYTES: u64 = 4096;

/// Those that D1 allows, which read the schema or last no longer than the connection.
const PRAGMAS: &str = "case_sensitive_like data_version defer_foreign_keys foreign_key_check \
    foreign_key_list foreign_keys ignore_check_constraints index_info index_list index_xinfo \
    legacy_alter_table optimize quick_check recursive_triggers reverse_unordered_selects table_info \
    table_list table_xinfo";
/// Set before each transaction, so that no call's PRAGMA reaches another.
pub const USUAL_FLAGS: &str = "PRAGMA case_sensitive_like = 0; PRAGMA ignore_check_constraints = 0; \
    PRAGMA legacy_alter_table = 0; PRAGMA recursive_triggers = 0; PRAGMA reverse_unordered_selects = 0";
const VIRTUAL_TABLES: [&str; 4] = ["fts5", "fts5vocab", "rtree", "rtree_i32"];
const FORBIDDEN_FUNCTIONS: [&str; 2] = ["load_extension", "fts3_tokenizer"];

const LIMITS: [(Limit, i32); 5] = [
    (Limit::SQLITE_LIMIT_LENGTH, 2_200_000),
    (Limit::SQLITE_LIMIT_SQL_LENGTH, 1_000_000),
    (Limit::SQLITE_LIMIT_COLUMN, 100),
    (Limit::SQLITE_LIMIT_VDBE_OP, 100_000),
    (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000),
];

/// SQLite seeds its random numbers once, from a file that confinement then puts out of reach.
pub fn prepare_process() -> Result<(), SqlError> {
    let sql = format!("PRAGMA hard_heap_limit = {MEMORY_BYTES}; SELECT random()");
    Ok(Connection::open_in_memory()?.execute_batch(&sql)?)
}

pub fn open(file: &Path) -> Result<Connection, SqlError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_CREATE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(file, flags)?;
    if size(&connection)? == 0 {
        // So that what is deleted stops counting against the quota.
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL"
        ))?;
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 4194304; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
    )?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    for (limit, value) in LIMITS {
        connection.set_limit(limit, value)?;
    }
    super::maths::define(&connection)?;
    Ok(connection)
}

pub fn size(connection: &Connection) -> Result<u64, SqlError> {
    let pages: u32 = connection.query_row("PRAGMA page_count", [], |row| row.get(0))?;
    Ok(u64::from(pages) * PAGE_BYTES)
}

pub fn checkpoint(connection: &Connection) -> Result<(), SqlError> {
    match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        true => Err(SqlError::Unusable("another program is using it".into())),
        false => Ok(()),
    }
}

/// Nothing that would open another file, escape the quota, or end the transaction that it runs in.
pub fn authorize(context: AuthContext<'_>) -> Authorization {
    use AuthAction::*;
    let is_listed = |list: &[&str], name: &str| list.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_allowed = match context.action {
        // Renaming a table looks through the temporary schema too.
        Select | Recursive | Read { .. } | Update { .. } => true,
        _ if context.database_name == Some("temp") => false,
        Insert { .. } | Delete { .. } | AlterTable { .. } | Analyze { .. } | Reindex { .. } => true,
        CreateTable { .. } | CreateIndex { .. } | CreateTrigger { .. } | CreateView { .. } => true,
        DropTable { .. }
        | DropIndex { .. }
        | DropTrigger { .. }
        | DropView { .. }
        | DropVtable { .. } => true,
        CreateVtable { module_name, .. } => is_listed(&VIRTUAL_TABLES, module_name),
        Function { function_name } => !is_listed(&FORBIDDEN_FUNCTIONS, function_name),
        Pragma { pragma_name: "page_count" | "page_size", pragma_value } => pragma_value.is_none(),
        Pragma { pragma_name, .. } => {
            PRAGMAS.split(' ').any(|it| it.eq_ignore_ascii_case(pragma_name))
        }
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}
