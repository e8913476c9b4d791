//! A database's process. It is confined to the folder of databases, and has no network.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use bytes::{Bytes, BytesMut};
use rusqlite::Connection;
use sigil_process::{Needs, confine};
use sigil_sandbox::frame;

use super::wire::{CHUNK, Reply, Request, SqlError};
use super::{connection, transaction};

static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// Call it before any other thread exists, since only threads started after it are confined.
pub fn run_database(file: &Path) -> ExitCode {
    serve(file).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve(file: &Path) -> Result<(), SqlError> {
    connection::prepare_process()?;
    confine(Needs::Folder(&std::env::current_dir()?));
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let _ = pass_on_requests(&sender);
        // The app has gone, and the next one must not wait for a statement that nobody wants.
        if IS_BUSY.load(Ordering::SeqCst) {
            std::process::exit(1);
        }
    });

    let mut open = None;
    for request in requests {
        let tables = answer(file, &mut open, request).map(Bytes::from);
        let reply = Reply {
            awaits_commit: tables.is_ok() && open.as_ref().is_some_and(|it| !it.is_autocommit()),
            size: open.as_ref().and_then(|it| connection::size(it).ok()),
            tables,
        };
        IS_BUSY.store(false, Ordering::SeqCst);
        let mut encoded = Vec::new();
        frame::encode(&reply, &mut encoded).map_err(io::Error::other)?;
        io::stdout().write_all(&encoded).and_then(|()| io::stdout().flush())?;
    }
    Ok(())
}

fn answer(
    file: &Path,
    open: &mut Option<Connection>,
    request: Request,
) -> Result<Vec<u8>, SqlError> {
    let connection = match open {
        Some(connection) => connection,
        None => open.insert(connection::open(file)?),
    };
    let answer = match request {
        Request::Run { client, most_bytes, statements } => {
            transaction::run(connection, &statements, client, most_bytes)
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

/// Returns once the app has closed the pipe.
fn pass_on_requests(requests: &Sender<Request>) -> io::Result<()> {
    let (mut buffer, mut chunk) = (BytesMut::new(), vec![0; CHUNK]);
    loop {
        while let Some(request) = frame::decode(&mut buffer).map_err(io::Error::other)? {
            IS_BUSY.store(true, Ordering::SeqCst);
            requests.send(request).map_err(io::Error::other)?;
        }
        match io::stdin().read(&mut chunk)? {
            0 => return Ok(()),
            count => buffer.extend_from_slice(&chunk[..count]),
        }
    }
}
