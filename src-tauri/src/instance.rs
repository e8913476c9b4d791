//! One app for each home: a second launch knocks, and the first does what it was launched for.
//!
//! Both steps are files in the home, a lock and a request that is watched for. Unlike a D-Bus name
//! that is per home, needs no desktop session, and is as private as the home itself.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

const LOCK: &str = "lock";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceRequest {
    Show,
    /// A hidden launch wants the home served, and no window.
    Serve,
}

impl InstanceRequest {
    const ALL: [Self; 2] = [Self::Show, Self::Serve];

    fn file(self) -> &'static str {
        match self {
            Self::Show => "knock",
            Self::Serve => "knock-hidden",
        }
    }
}

#[allow(clippy::large_enum_variant, reason = "a process has only one")]
pub enum Launch {
    First(Instance),
    /// Another process has the claim, and has been knocked for.
    Second,
}

/// Holds the claim until it is dropped or the process ends.
pub struct Instance {
    folder: PathBuf,
    _lock: File,
    _watcher: Option<RecommendedWatcher>,
}

impl Instance {
    pub fn claim(folder: &Path, request: InstanceRequest) -> io::Result<Launch> {
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).append(true).read(true).open(folder.join(LOCK))?;
        match lock.try_lock() {
            Ok(()) => {
                for stale in InstanceRequest::ALL {
                    let _ = fs::remove_file(folder.join(stale.file()));
                }
                Ok(Launch::First(Self { folder: folder.to_owned(), _lock: lock, _watcher: None }))
            }
            Err(TryLockError::WouldBlock) => {
                fs::write(folder.join(request.file()), std::process::id().to_string())?;
                Ok(Launch::Second)
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Calls `answer` once for each later launch. Launches that come together may count as one.
    pub fn on_request(self, answer: impl Fn(InstanceRequest) + Clone + Send + 'static) -> Self {
        let folder = self.folder.clone();
        // One knock makes several events, and only one of them can take its file.
        let take_requests = move || {
            InstanceRequest::ALL
                .into_iter()
                .filter(|request| fs::remove_file(folder.join(request.file())).is_ok())
                .for_each(&answer);
        };
        let later = take_requests.clone();
        let watcher = notify::recommended_watcher(move |_: notify::Result<Event>| later())
            .and_then(|mut watcher| {
                watcher.watch(&self.folder, RecursiveMode::NonRecursive).map(|()| watcher)
            })
            .inspect_err(
                |error| tracing::warn!(%error, "a second launch will not raise this window"),
            );
        // These came between the claim and the watch.
        take_requests();
        Self { _watcher: watcher.ok(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    fn first(folder: &Path) -> Instance {
        match Instance::claim(folder, InstanceRequest::Show).unwrap() {
            Launch::First(instance) => instance,
            Launch::Second => panic!("{} is claimed already", folder.display()),
        }
    }

    #[test]
    fn a_second_launch_knocks_on_the_first() {
        let home = tempfile::tempdir().unwrap();
        let (request, requests) = mpsc::channel();
        let _first = first(home.path()).on_request(move |it| request.send(it).unwrap_or_default());

        assert!(matches!(
            Instance::claim(home.path(), InstanceRequest::Show).unwrap(),
            Launch::Second
        ));
        assert_eq!(requests.recv_timeout(Duration::from_secs(20)), Ok(InstanceRequest::Show));
    }

    #[test]
    fn a_knock_is_answered_once() {
        let home = tempfile::tempdir().unwrap();
        let (request, requests) = mpsc::channel();
        let _first = first(home.path()).on_request(move |it| request.send(it).unwrap_or_default());

        for request in [InstanceRequest::Show, InstanceRequest::Serve, InstanceRequest::Show] {
            Instance::claim(home.path(), request).unwrap();
            assert_eq!(requests.recv_timeout(Duration::from_secs(20)), Ok(request));
        }
    }

    #[test]
    fn a_knock_during_start_up_is_answered_and_one_from_an_earlier_run_is_not() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join(InstanceRequest::Show.file()), "").unwrap();
        let starting = first(home.path());
        Instance::claim(home.path(), InstanceRequest::Serve).unwrap();

        let (request, requests) = mpsc::channel();
        let _first = starting.on_request(move |it| request.send(it).unwrap_or_default());
        assert_eq!(requests.try_recv(), Ok(InstanceRequest::Serve));
    }

    #[test]
    fn a_claim_holds_one_home_for_as_long_as_it_lives() {
        let home = tempfile::tempdir().unwrap();
        let other = tempfile::tempdir().unwrap();
        let instance = first(home.path());
        assert!(matches!(
            Instance::claim(other.path(), InstanceRequest::Show).unwrap(),
            Launch::First(_)
        ));

        drop(instance);
        assert!(matches!(
            Instance::claim(home.path(), InstanceRequest::Show).unwrap(),
            Launch::First(_)
        ));
    }
}
