//! One window for each home: a second launch knocks, and the first raises its window.
//!
//! Both steps are files in the home, a lock and a knock that is watched for. Unlike a D-Bus name
//! that is per home, needs no desktop session, and is as private as the home itself.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

const LOCK: &str = "lock";
const KNOCK: &str = "knock";

pub enum Launch {
    First(Instance),
    /// Another process has the window, and has been asked to raise it.
    Second,
}

/// Holds the claim until it is dropped or the process ends.
pub struct Instance {
    folder: PathBuf,
    _lock: File,
    _watcher: Option<RecommendedWatcher>,
}

impl Instance {
    pub fn claim(folder: &Path) -> io::Result<Launch> {
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).append(true).read(true).open(folder.join(LOCK))?;
        match lock.try_lock() {
            Ok(()) => {
                Ok(Launch::First(Self { folder: folder.to_owned(), _lock: lock, _watcher: None }))
            }
            Err(TryLockError::WouldBlock) => {
                fs::write(folder.join(KNOCK), std::process::id().to_string())?;
                Ok(Launch::Second)
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Calls `answer`, on another thread, at least once for each later launch.
    pub fn on_knock(self, answer: impl Fn() + Send + 'static) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.as_ref().is_ok_and(is_knock) {
                answer();
            }
        })
        .and_then(|mut watcher| {
            watcher.watch(&self.folder, RecursiveMode::NonRecursive).map(|()| watcher)
        })
        .inspect_err(|error| tracing::warn!(%error, "a second launch will not raise this window"));
        Self { _watcher: watcher.ok(), ..self }
    }
}

fn is_knock(event: &Event) -> bool {
    (event.kind.is_create() || event.kind.is_modify())
        && event.paths.iter().any(|path| path.ends_with(KNOCK))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    fn first(folder: &Path) -> Instance {
        match Instance::claim(folder).unwrap() {
            Launch::First(instance) => instance,
            Launch::Second => panic!("{} is claimed already", folder.display()),
        }
    }

    #[test]
    fn a_second_launch_knocks_on_the_first() {
        let home = tempfile::tempdir().unwrap();
        let (knock, knocks) = mpsc::channel();
        let _first = first(home.path()).on_knock(move || knock.send(()).unwrap_or_default());

        assert!(matches!(Instance::claim(home.path()).unwrap(), Launch::Second));
        assert_eq!(knocks.recv_timeout(Duration::from_secs(20)), Ok(()));
    }

    #[test]
    fn a_claim_holds_one_home_for_as_long_as_it_lives() {
        let (home, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let instance = first(home.path());
        assert!(matches!(Instance::claim(other.path()).unwrap(), Launch::First(_)));

        drop(instance);
        assert!(matches!(Instance::claim(home.path()).unwrap(), Launch::First(_)));
    }
}
