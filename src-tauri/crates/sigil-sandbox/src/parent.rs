//! The parent's side: starts the child, watches it, and answers what its scripts ask for.
//!
//! The child runs other people's code in a C engine, so nothing that it sends is taken on trust.
//! A message that no honest child could send is a [`Violation`] and ends the process. One that
//! names something unknown is ignored, since a cancel and an answer can always cross.

mod bytecode;
mod files;
mod head;
mod incoming;
mod instance;
mod kv;
mod memory;
mod ops;
mod outbox;
mod outgoing;
mod process;
mod reading;
mod reports;
mod resident;
mod spawn;
mod tables;
#[cfg(test)]
mod tests;
mod time;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use self::bytecode::Cache;
pub use self::instance::Instance;
use self::process::Process;
use self::resident::Resident;
use self::spawn::Launcher;
use crate::{Failure, Host, Limits, Observer, Program};

/// The handle to the child process, which ends with the last handle and the last [`Instance`].
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    launcher: Launcher,
    cache: Option<Arc<Cache>>,
    /// The last one takes new instances. Any before it are on their way out.
    processes: Mutex<Vec<Arc<Process>>>,
}

const OTHER_RELEASE: &str = "its program is from another release; install both again";

/// The child broke the protocol, in the way given.
struct Violation(&'static str);

impl Sandbox {
    /// Starts nothing: the child is spawned at the first load, and again after it has died.
    /// `program`, given `args`, must call `run_child`.
    pub fn new(program: PathBuf, args: Vec<OsString>) -> Self {
        let launcher = Launcher { program, args };
        Self(Arc::new(Shared { launcher, cache: None, processes: Mutex::default() }))
    }

    /// The same, but large texts are compiled only once, and their bytecode is kept in `folder`.
    pub fn with_cache(program: PathBuf, args: Vec<OsString>, folder: PathBuf) -> Self {
        let launcher = Launcher { program, args };
        let cache = Some(Arc::new(Cache::open(folder, launcher.clone())));
        Self(Arc::new(Shared { launcher, cache, processes: Mutex::default() }))
    }

    /// Parses `program`, runs its top level and checks that it has a handler.
    ///
    /// `observer` hears nothing of a load that fails. Dropping the future unloads the instance.
    pub async fn load(
        &self,
        program: Program,
        limits: Limits,
        host: Arc<dyn Host>,
        observer: Arc<dyn Observer>,
    ) -> Result<Instance, Failure> {
        let (bytecode, misses) = match &self.0.cache {
            Some(cache) => cache.look_up(&program).await,
            None => Default::default(),
        };
        let (process, resident) = self.admit(observer)?;
        let instance = Instance::new(self.clone(), process, resident);
        instance.start(program, bytecode, limits, host).await?;
        // Not before, since bytecode is loaded without the checks that a text has just passed.
        if let Some(cache) = &self.0.cache {
            cache.fill(misses);
        }
        Ok(instance)
    }

    /// The child that takes new instances, if one is running.
    pub fn process_id(&self) -> Option<u32> {
        self.0.processes.lock().last().and_then(|process| process.id())
    }

    /// Ends the child and waits for it. Calls in flight fail, and a later load starts another.
    pub async fn shutdown(&self) {
        let processes = self.0.processes.lock().clone();
        for process in &processes {
            process.end();
        }
        for process in &processes {
            process.exited().await;
        }
    }

    fn admit(&self, observer: Arc<dyn Observer>) -> Result<(Arc<Process>, Arc<Resident>), Failure> {
        let mut processes = self.0.processes.lock();
        if let Some(process) = processes.last()
            && let Some(resident) = process.admit(&observer)
        {
            return Ok((process.clone(), resident));
        }
        processes.retain(|process| !process.has_exited());
        let (process, resident) = Process::start(&self.0.launcher, &observer)?;
        processes.push(process.clone());
        Ok((process, resident))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        for process in self.processes.get_mut() {
            process.end();
        }
    }
}
