use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::EnvFilter;

use crate::Home;

const DAYS_KEPT: usize = 7;
/// Lines beyond these are dropped, so that a slow disk never holds up a request.
const BUFFERED_LINES: usize = 4096;

/// Writes out the last lines when it is dropped.
pub struct LogGuard {
    _worker: Option<WorkerGuard>,
}

/// Sends the app's own log to one file a day under `logs/`. `SIGIL_LOG` sets the level.
pub fn init_logging(home: &Home) -> LogGuard {
    let files = home.create().map_err(|error| error.to_string()).and_then(|()| {
        std::fs::create_dir_all(home.log_folder()).map_err(|error| error.to_string())?;
        RollingFileAppender::builder()
            .rotation(Rotation::DAILY)
            .filename_prefix("sigil")
            .filename_suffix("log")
            .max_log_files(DAYS_KEPT)
            .build(home.log_folder())
            .map_err(|error| error.to_string())
    });
    let builder = NonBlockingBuilder::default().buffered_lines_limit(BUFFERED_LINES);
    let (writer, worker) = match files {
        Ok(files) => builder.finish(files),
        Err(error) => {
            eprintln!(
                "Logging here, since {} cannot be used: {error}",
                home.log_folder().display()
            );
            builder.finish(std::io::stderr())
        }
    };
    let filter = EnvFilter::try_from_env("SIGIL_LOG").unwrap_or_else(|_| "warn,sigil=info".into());
    let subscriber = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false);
    LogGuard { _worker: subscriber.with_writer(writer).try_init().ok().map(|()| worker) }
}
