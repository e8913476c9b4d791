//! All the processes that one keeper's server has started.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

const POLL: Duration = Duration::from_millis(50);
/// Between asking processes to end and killing them, and then for that to be done.
const POLLS: usize = 20;

/// The machine's processes, at one moment.
pub(crate) struct Processes(Option<System>);

/// A keeper, and the processes that were its own when it was last looked at, each with its start time.
pub(super) struct Family {
    keeper: Pid,
    known: HashSet<(Pid, u64)>,
}

impl Processes {
    pub fn read() -> Self {
        let mut system = System::new().ok();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        if let Some(system) = &mut system {
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        }
        Self(system)
    }

    pub fn memory_under(&self, keeper: u32) -> u64 {
        let family = Family { keeper: Pid::from_u32(keeper), known: HashSet::new() };
        family
            .members(self)
            .into_iter()
            .map(|it| proportional_size(it.pid()).unwrap_or(it.memory()))
            .sum()
    }
}

impl Family {
    pub fn of_this_process() -> Self {
        let mut family = Self { keeper: Pid::from_u32(std::process::id()), known: HashSet::new() };
        let processes = Processes::read();
        family.known =
            family.members(&processes).iter().map(|it| (it.pid(), it.start_time())).collect();
        family
    }

    /// Asks them to end, and then kills what is left.
    pub fn end(&self) {
        for poll in 0..2 * POLLS {
            let processes = Processes::read();
            let members = self.members(&processes);
            if members.is_empty() {
                return;
            }
            for member in members {
                if poll >= POLLS || poll == 0 && member.kill_with(Signal::Term).is_none() {
                    member.kill();
                }
            }
            sleep(POLL);
        }
    }

    /// Without the keeper.
    fn members<'a>(&self, processes: &'a Processes) -> Vec<&'a Process> {
        let all = processes.0.iter().flat_map(|system| system.processes().values());
        let mut rest: Vec<_> = all
            .filter(|it| it.pid() != self.keeper && it.status() != ProcessStatus::Zombie)
            .collect();
        let keeper = processes.0.as_ref().and_then(|system| system.process(self.keeper));
        let is_ours = |it: &mut &Process| {
            keeper.is_some_and(|keeper| is_child(it, keeper))
                || cfg!(unix) && it.session_id() == Some(self.keeper)
                || self.known.contains(&(it.pid(), it.start_time()))
        };
        let mut members: Vec<_> = rest.extract_if(.., is_ours).collect();
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            members.extend(rest.extract_if(.., |it| is_child(it, parent)));
            next += 1;
        }
        members
    }
}

/// Windows goes on naming a parent that has gone, and whose id may be another's by now.
fn is_child(process: &Process, parent: &Process) -> bool {
    process.parent() == Some(parent.pid()) && process.start_time() >= parent.start_time()
}

/// For a keeper that has gone. Its id is not used again while its session has members.
pub(super) fn end_session(keeper: u32) {
    Family { keeper: Pid::from_u32(keeper), known: HashSet::new() }.end();
}

/// Only Linux says how much of a process's memory it shares. A browser's processes share most of theirs.
fn proportional_size(pid: Pid) -> Option<u64> {
    let sums = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let kilobytes = sums.lines().find_map(|line| line.strip_prefix("Pss:"))?;
    Some(kilobytes.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}
