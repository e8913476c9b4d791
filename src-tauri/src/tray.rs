//! The tray icon and its menu. They are drawn again when an event may have changed them, at most
//! once a second, and never otherwise.

mod icon;
mod presence;
mod summary;

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use sigil_runtime::wire::Event;
use tauri::async_runtime::{spawn, spawn_blocking};
use tauri::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tauri::tray::{MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager, Wry};
use tokio::sync::Notify;

use crate::link::Link;
use crate::service::Service;
use crate::{lifecycle, notifications, window};
pub use presence::Missing;
use summary::Summary;

const ID: &str = "sigil-console";
const PAUSE: Duration = Duration::from_secs(1);

/// Among the app's state only if the icon could be made.
struct Tray {
    serving: MenuItem<Wry>,
    slots: MenuItem<Wry>,
    breakers: MenuItem<Wry>,
    requests: MenuItem<Wry>,
    inbox: MenuItem<Wry>,
    copy: MenuItem<Wry>,
    quit: MenuItem<Wry>,
    drawn: Mutex<Summary>,
    /// On X11, what was copied lasts only as long as this does.
    clipboard: Mutex<Option<arboard::Clipboard>>,
}

/// On the main thread. An icon with no tray to show it appears when one does.
pub fn create(app: &AppHandle) {
    if !presence::has_library() {
        return;
    }
    match build(app) {
        Ok(tray) => {
            app.manage(tray);
            spawn(keep_true(app.clone()));
        }
        Err(error) => tracing::warn!(%error, "the tray icon could not be made"),
    }
}

/// Whether the owner can see the icon at this moment.
pub async fn check(app: &AppHandle) -> Result<(), Missing> {
    if app.try_state::<Tray>().is_none() {
        return Err(if presence::has_library() { Missing::Icon } else { Missing::Library });
    }
    presence::has_host().await.then_some(()).ok_or(Missing::Host)
}

pub fn hide(app: &AppHandle) {
    on_main_thread(app, |app| app.tray_by_id(ID).map_or(Ok(()), |icon| icon.set_visible(false)));
}

fn build(app: &AppHandle) -> tauri::Result<Tray> {
    let item = |id, text: &str| MenuItem::with_id(app, id, text, true, None::<&str>);
    let line = || PredefinedMenuItem::separator(app);
    let summary = Summary::of(None);
    let tray = Tray {
        serving: item("serving", &summary.serving)?,
        slots: item("slots", &summary.slots)?,
        breakers: item("breakers", &summary.breakers)?,
        requests: item("requests", &summary.requests)?,
        inbox: item("inbox", &summary.inbox)?,
        copy: item("copy", "Copy the address")?,
        quit: item("quit", summary.quit)?,
        drawn: Mutex::new(summary),
        clipboard: Mutex::new(None),
    };
    let Tray { serving, slots, breakers, requests, inbox, copy, quit, .. } = &tray;
    let open = item("open", "Open Sigil Console")?;
    let settings = item("settings", "Settings")?;
    let menu = Menu::with_items(app, &[serving, slots, breakers, requests, inbox, &line()?])?;
    menu.append_items(&[&open, copy, &settings, &line()?, quit])?;
    copy.set_enabled(false)?;

    let mut builder = TrayIconBuilder::with_id(ID)
        .menu(&menu)
        .tooltip("Sigil Console")
        // On Windows a click opens the app, and only a right click its menu.
        .show_menu_on_left_click(!cfg!(windows))
        .on_menu_event(on_choice)
        .on_tray_icon_event(|icon, event| {
            if let TrayIconEvent::Click { button, button_state, .. } = event
                && (button, button_state) == (MouseButton::Left, MouseButtonState::Up)
                && cfg!(windows)
            {
                window::show(icon.app_handle(), None);
            }
        });
    if let Some(icon) = app.default_window_icon() {
        builder = builder.icon(icon.clone());
    }
    builder.build(app)?;
    Ok(tray)
}

fn on_choice(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        "open" => window::show(app, None),
        "serving" | "slots" => window::show(app, Some("#/")),
        "breakers" => window::show(app, Some("#/breakers/targets")),
        "requests" => window::show(app, Some("#/grants")),
        "inbox" => window::show(app, Some("#/inbox")),
        "settings" => window::show(app, Some("#/settings/general")),
        "copy" => drop(spawn(copy_address(app.clone()))),
        "quit" => drop(spawn(lifecycle::quit(app.clone()))),
        _ => {}
    }
}

async fn copy_address(app: AppHandle) {
    let copy = move || {
        let tray = app.state::<Tray>();
        let Some(url) = tray.drawn.lock().url.clone() else { return Ok(()) };
        let mut kept = tray.clipboard.lock();
        let clipboard = kept.take().map_or_else(arboard::Clipboard::new, Ok)?;
        kept.insert(clipboard).set_text(url)
    };
    if let Ok(Err(error)) = spawn_blocking(copy).await {
        notifications::show(format!("The address could not be copied: {error}")).await;
    }
}

async fn keep_true(app: AppHandle) {
    let stale = Arc::new(Notify::new());
    let service = app.state::<Service>();
    let changed = stale.clone();
    spawn(service.follow(Link::events).for_each(move |event| {
        // Under load these never pause, and what they could change has events of its own.
        if !matches!(event, Some(Event::Activity { .. } | Event::Audit { .. } | Event::Schedules)) {
            changed.notify_one();
        }
        std::future::ready(())
    }));
    loop {
        stale.notified().await;
        let summary = match service.current() {
            Some(link) => Summary::of(Some(&summary::read(&link).await)),
            None => Summary::of(None),
        };
        on_main_thread(&app, move |app| draw(app, summary));
        tokio::time::sleep(PAUSE).await;
    }
}

fn draw(app: &AppHandle, summary: Summary) -> tauri::Result<()> {
    let (tray, Some(icon)) = (app.state::<Tray>(), app.tray_by_id(ID)) else { return Ok(()) };
    let before = std::mem::replace(&mut *tray.drawn.lock(), summary.clone());
    if before == summary {
        return Ok(());
    }
    tray.serving.set_text(&summary.serving)?;
    tray.slots.set_text(&summary.slots)?;
    tray.breakers.set_text(&summary.breakers)?;
    tray.requests.set_text(&summary.requests)?;
    tray.inbox.set_text(&summary.inbox)?;
    // Beside the icon, on the desktops that show it.
    icon.set_title(Some(if summary.unread > 0 {
        summary.unread.to_string()
    } else {
        String::new()
    }))?;
    tray.quit.set_text(summary.quit)?;
    tray.copy.set_enabled(summary.url.is_some())?;
    icon.set_tooltip(Some(format!("Sigil Console\n{}", summary.serving)))?;
    if before.mark != summary.mark {
        icon.set_icon(app.default_window_icon().map(|plain| icon::marked(plain, summary.mark)))?;
    }
    Ok(())
}

/// Does not wait, so that a busy main thread never holds up one that serves.
fn on_main_thread(
    app: &AppHandle,
    work: impl FnOnce(&AppHandle) -> tauri::Result<()> + Send + 'static,
) {
    let handle = app.clone();
    // It fails only once the event loop has ended.
    let _ = app.run_on_main_thread(move || {
        if let Err(error) = work(&handle) {
            tracing::warn!(%error, "the tray icon could not be drawn");
        }
    });
}
