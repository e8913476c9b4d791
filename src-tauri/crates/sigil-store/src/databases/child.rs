//! A database's process. It is confined to the folder of databases, and has no network.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use rusqlite::Connection;

use super::wire::{self, Reply, Request, SqlError};
use super::{connection, transaction};

/// Keeps the process to a folder.
type Confine = fn(Option<&Path>) -> bool;

static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// Call it before any other thread exists, since `confine` covers only those started after it.
pub fn run_database(file: &Path, confine: Confine) -> ExitCode {
    serve(file, confine).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve(file: &Path, confine: Confine) -> Result<(), SqlError> {
    connection::prepare_process()?;
    confine(Some(&std::env::current_dir()?));
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        while pass_on_request(&sender).is_ok() {}
        // The app has gone, and the next one must not wait for a statement that nobody wants.
        if IS_BUSY.load(Ordering::SeqCst) {
            std::process::exit(1);
        }
    });

    let mut open = None;
    for (request, statements) in requests {
        let answer = answer(file, &mut open, request, &statements);
        let (tables, error) = answer.map_or_else(|it| (Vec::new(), Some(it)), |it| (it, None));
        let reply = Reply {
            awaits_commit: error.is_none() && open.as_ref().is_some_and(|it| !it.is_autocommit()),
            size: open.as_ref().and_then(|it| connection::size(it).ok()),
            error,
        };
        IS_BUSY.store(false, Ordering::SeqCst);
        let mut output = io::stdout().lock();
        output.write_all(&wire::head(&reply, &tables)?)?;
        output.write_all(&tables).and_then(|()| output.flush())?;
    }
    Ok(())
}

fn answer(
    file: &Path,
    open: &mut Option<Connection>,
    request: Request,
    statements: &[u8],
) -> Result<Vec<u8>, SqlError> {
    let connection = match open {
        Some(connection) => connection,
        None => open.insert(connection::open(file)?),
    };
    let answer = match request {
        Request::Run { client, most_bytes } => {
            transaction::run(connection, statements, client, most_bytes)
        }
        Request::Commit => {
            connection.execute_batch("COMMIT").map(|()| Vec::new()).map_err(Into::into)
        }
        Request::Checkpoint => connection::checkpoint(connection).map(|()| Vec::new()),
    };
    if answer.is_err()
        && !connection.is_autocommit()
        && connection.execute_batch("ROLLBACK").is_err()
    {
        *open = None;
    }
    answer
}

fn pass_on_request(requests: &Sender<(Request, Vec<u8>)>) -> io::Result<()> {
    let request = (serde_json::from_slice(&read_frame()?)?, read_frame()?);
    IS_BUSY.store(true, Ordering::SeqCst);
    requests.send(request).map_err(io::Error::other)
}

fn read_frame() -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    io::stdin().read_exact(&mut length)?;
    let mut frame = vec![0; u64::from_be_bytes(length) as usize];
    io::stdin().read_exact(&mut frame).map(|()| frame)
}
