use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;
use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, Signal, System};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::{Caller, SIGIL, USER, config_text};

/// The `sigil` program, with a temporary home.
pub struct Program {
    home: TempDir,
    pub file: PathBuf,
    pub env: Vec<(&'static str, String)>,
    /// Variables that it does not inherit.
    pub unset: Vec<&'static str>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A running `sigil serve`.
pub struct Server {
    pub process: Child,
    pub owner: Caller,
}

impl Program {
    pub fn new(settings: &str) -> Self {
        let program = Self {
            home: tempfile::tempdir().unwrap(),
            // A benchmark can be pointed at a build that exists already.
            file: std::env::var_os("SIGIL_PROGRAM").unwrap_or(SIGIL.into()).into(),
            env: vec![("SIGIL_SECRET_STORE", "file".into())],
            unset: vec!["SIGIL_TOKEN", "SHELL"],
        };
        program.write("config.yaml", &config_text(settings));
        program
    }

    /// In its home, which is also where it runs.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, contents: &str) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// `arguments` are split at spaces.
    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = Command::new(&self.file);
        command.args(arguments.split(' ')).current_dir(self.home.path()).kill_on_drop(true);
        for name in &self.unset {
            command.env_remove(name);
        }
        let user = self.path(USER);
        command.env("HOME", &user).env("XDG_CONFIG_HOME", user.join(".config"));
        command.env("SIGIL_USER_HOME", user);
        command.env("SIGIL_HOME", self.home.path()).envs(self.env.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub async fn run(&self, arguments: &str) -> Run {
        self.pipe("", arguments).await
    }

    pub async fn pipe(&self, input: &str, arguments: &str) -> Run {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub async fn serve(&self) -> Server {
        let mut process = self.spawn("serve --listen 127.0.0.1:0");
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        let url = line
            .trim()
            .strip_prefix("listening on ")
            .unwrap_or_else(|| panic!("first line: {line:?}"));
        Server {
            owner: Caller::new(url, &std::fs::read_to_string(self.path("owner.token")).unwrap()),
            process,
        }
    }
}

impl Run {
    /// Its standard output.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &str {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        serde_json::from_str(self.exits(code)).unwrap()
    }
}

impl Server {
    pub async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }
}

impl Caller {
    /// As the owner.
    pub async fn sandbox_pid(&self) -> u32 {
        self.get("/_api/status").await.json["sandbox_pid"].as_u64().unwrap() as u32
    }
}

/// Only for a process that the test has started, or that one of those has.
pub fn signal(pid: u32, signal: Signal) {
    assert_eq!(look_up(pid, |process| process.kill_with(signal)), Some(Some(true)));
    // The other threads go on serving until the one that took the signal has had a core.
    while signal == Signal::Stop
        && look_up(pid, |it| it.status() != ProcessStatus::Stop) == Some(true)
    {
        std::thread::yield_now();
    }
}

pub fn is_alive(pid: u32) -> bool {
    look_up(pid, |process| process.status() != ProcessStatus::Zombie).unwrap_or(false)
}

pub fn look_up<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().unwrap(), Pid::from_u32(pid));
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).map(read)
}
