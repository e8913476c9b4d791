//! The variables of an app that the bridge starts.
//!
//! The app serves every client, so it takes on none of this one's keys and settings. But many clients give
//! the bridge only a few variables, and with those the app would have no tray, no keychain and no way out
//! through a proxy. So what the bridge lacks of them is read from the client's own process.

use std::ffi::{OsStr, OsString};

use sigil_runtime::Home;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// In these lists, a name that ends in `_` is a prefix.
const OURS: &str = "\
    SIGIL_LOG SIGIL_SECRET_STORE SIGIL_USER_HOME SIGIL_LOCAL_SERVERS \
    CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME HF_ENDPOINT HOME";
/// What describes the user, the network, the desktop and Windows.
const SESSION: &str = "\
    USER LOGNAME SHELL PATH TMPDIR TZ LANG LANGUAGE LC_ __CF_USER_TEXT_ENCODING \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR \
    XDG_ DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS DESKTOP_SESSION WEBKIT_ \
    GTK_THEME GTK_IM_MODULE XMODIFIERS GDK_SCALE GDK_DPI_SCALE \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE USERNAME USERDOMAIN \
    COMPUTERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) \
    PROGRAMW6432 PROCESSOR_ARCHITECTURE";
const DISPLAYS: &str = "DISPLAY WAYLAND_DISPLAY";
/// A login has some of these on every system, and a client that withholds variables withholds them.
const SIGNS_OF_A_LOGIN: &str = "DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR LANG TMPDIR PATHEXT WINDIR";
/// Shells and launchers can stand between the client and the bridge.
const MOST_ANCESTORS: usize = 8;

type Variables = Vec<(OsString, OsString)>;

pub(super) struct Environment(Variables);

impl Environment {
    pub fn for_app(home: &Home) -> Self {
        let settings = std::fs::read(home.config_file()).unwrap_or_default();
        let settings = sigil_runtime::decode_text(&settings).unwrap_or_default();
        Self::choose(std::env::vars_os().collect(), ancestors(), &settings)
    }

    pub fn variables(&self) -> Variables {
        self.0.clone()
    }

    pub fn has_desktop(&self) -> bool {
        let is_display =
            |(name, value): &(OsString, OsString)| is_in(DISPLAYS, name) && !value.is_empty();
        !cfg!(target_os = "linux") || self.0.iter().any(is_display)
    }

    /// The client is the nearest ancestor with a sign of a login that the bridge lacks, or else the parent.
    /// So launchers are passed over, and a proxy that was taken from the client does not come back.
    fn choose(
        mut own: Variables,
        ancestors: impl Iterator<Item = Variables>,
        settings: &str,
    ) -> Self {
        own.retain(|(name, _)| {
            is_in(OURS, name) || is_in(SESSION, name) || is_named_in(settings, name)
        });
        let is_lacked = |(name, _): &(OsString, OsString)| {
            is_in(SESSION, name) && !own.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
        };
        let offers: Vec<Variables> =
            ancestors.map(|it| it.into_iter().filter(is_lacked).collect()).collect();
        let has_sign = |it: &&Variables| it.iter().any(|(name, _)| is_in(SIGNS_OF_A_LOGIN, name));
        own.extend(offers.iter().find(has_sign).or(offers.first()).into_iter().flatten().cloned());
        Self(own)
    }
}

/// The variables of each, from our parent upwards. One that the system keeps from us has none.
fn ancestors() -> impl Iterator<Item = Variables> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::process::id()));
    let mut child_started = u64::MAX;
    let lineage = std::iter::from_fn(move || {
        let (system, id) = (system.as_mut()?, next?);
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        // Windows goes on naming a parent that has gone, and whose id may be another's by now.
        let process = system.process(id).filter(|it| it.start_time() <= child_started)?;
        (next, child_started) = (process.parent(), process.start_time());
        let pairs = process.environ().iter().filter_map(|pair| pair.to_str()?.split_once('='));
        Some(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    });
    lineage.skip(1).take(MOST_ANCESTORS)
}

fn is_in(list: &str, name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    list.split(' ').any(|it| name == it || (it.ends_with('_') && name.starts_with(it)))
}

/// As in `key: env:NAME`.
fn is_named_in(settings: &str, name: &OsStr) -> bool {
    let mut rests =
        settings.split("env:").skip(1).filter_map(|rest| rest.strip_prefix(name.to_str()?));
    rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each process is its variables with spaces between them, and the bridge is first.
    #[track_caller]
    fn check(lineage: &[&str], expected: &str) {
        let read = |text: &&str| -> Variables {
            let pairs = text.split(' ').filter_map(|it| it.split_once('='));
            pairs.map(|(name, value)| (name.into(), value.into())).collect()
        };
        let chosen = Environment::choose(read(&lineage[0]), lineage[1..].iter().map(read), "");
        assert_eq!(chosen.0, read(&expected));
    }

    #[test]
    fn the_desktop_and_the_proxy_come_from_the_client_past_launchers_and_nothing_else_does() {
        let client =
            "HOME=/other DISPLAY=:1 https_proxy=p XDG_RUNTIME_DIR=/run API_KEY=k SIGIL_LOG=trace";
        check(
            &["HOME=/h", "HOME=/h", "", client],
            "HOME=/h DISPLAY=:1 https_proxy=p XDG_RUNTIME_DIR=/run",
        );
    }

    #[test]
    fn what_the_bridge_was_given_wins_in_either_case() {
        check(&["https_proxy= DISPLAY=:2", "HTTPS_PROXY=p DISPLAY=:1"], "https_proxy= DISPLAY=:2");
    }

    #[test]
    fn a_proxy_that_was_taken_from_the_client_is_not_brought_back() {
        check(&["", "DISPLAY=:1", "DISPLAY=:1 HTTPS_PROXY=p"], "DISPLAY=:1");
        check(&["LANG=C", "LANG=C", "LANG=C HTTPS_PROXY=p"], "LANG=C");
    }

    #[test]
    fn a_launcher_that_has_the_entrys_own_proxy_is_not_taken_for_the_client() {
        check(&["HTTPS_PROXY=p", "HTTPS_PROXY=p", "DISPLAY=:1"], "HTTPS_PROXY=p DISPLAY=:1");
    }

    #[test]
    fn without_a_desktop_the_parent_gives_its_proxy_and_windows_its_extensions() {
        check(&["", "HTTPS_PROXY=p", "ALL_PROXY=q"], "HTTPS_PROXY=p");
        check(&["", "", "PATHEXT=.CMD ComSpec=cmd"], "PATHEXT=.CMD ComSpec=cmd");
    }
}
