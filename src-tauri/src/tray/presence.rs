//! Whether a tray icon can be seen. Only on Linux is that in doubt.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Library,
    Host,
    Icon,
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Library => {
                "There is no tray icon, since the library libayatana-appindicator3 is not installed."
            }
            Self::Host => {
                "This desktop has no tray. On GNOME, the AppIndicator extension adds one."
            }
            Self::Icon => "There is no tray icon, since it could not be made. The log says why.",
        })
    }
}

/// The tray's own crate loads the same libraries, and panics where it finds neither.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
pub fn has_library() -> bool {
    static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        ["libayatana-appindicator3.so.1", "libappindicator3.so.1"].into_iter().any(|name| {
            // SAFETY: Loading runs only the initialisers that the tray would run, and the library
            // is never unloaded.
            unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_ok()
        })
    });
    *FOUND
}

/// A session bus that hangs counts as no tray.
#[cfg(target_os = "linux")]
pub async fn has_host() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = async {
        let bus = zbus::Connection::session().await?;
        let properties = zbus::Proxy::new(
            &bus,
            WATCHER,
            "/StatusNotifierWatcher",
            "org.freedesktop.DBus.Properties",
        );
        let question = (WATCHER, "IsStatusNotifierHostRegistered");
        let answer: zbus::zvariant::OwnedValue = properties.await?.call("Get", &question).await?;
        zbus::Result::Ok(bool::try_from(answer)?)
    };
    matches!(tokio::time::timeout(std::time::Duration::from_secs(5), ask).await, Ok(Ok(true)))
}

#[cfg(not(target_os = "linux"))]
pub fn has_library() -> bool {
    true
}

#[cfg(not(target_os = "linux"))]
pub async fn has_host() -> bool {
    true
}
