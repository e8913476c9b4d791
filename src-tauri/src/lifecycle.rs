//! When the app shows a window, goes on without one, or quits.
//!
//! It never goes out of sight: it serves without a window only where a tray icon leads back to it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tauri::async_runtime::{block_on, spawn};
use tauri::{AppHandle, Manager, RunEvent};

use crate::bridge::Bridge;
use crate::instance::{Instance, InstanceRequest};
use crate::link::Link;
use crate::notifications;
use crate::service::Service;
use crate::tray::{self, Missing};
use crate::window::{self, Windows};

/// At login, the desktop's panel may start after us.
const TRAY_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Lifecycle {
    instance: Mutex<Option<Instance>>,
    is_quitting: AtomicBool,
}

/// What the page cannot learn from the runtime.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShellState {
    /// A `sigil serve` does the serving.
    attached: bool,
    /// Why there is no tray icon.
    tray_problem: Option<String>,
}

#[tauri::command]
pub async fn shell_state(app: AppHandle) -> ShellState {
    let tray_problem = tray::check(&app).await.err().map(|missing| missing.to_string());
    let attached = matches!(app.state::<Service>().current(), Some(Link::Attached(_)));
    ShellState { attached, tray_problem }
}

/// The event loop outlives the window, which thus leaves the screen at once however long the calls
/// in flight take.
#[tauri::command]
pub async fn quit(app: AppHandle) {
    let life = app.state::<Lifecycle>();
    if life.is_quitting.swap(true, Ordering::SeqCst) {
        return;
    }
    // A launch from now on is a first one, and waits for the home.
    drop(life.instance.lock().take());
    window::close(&app);
    tray::hide(&app);
    stop(&app).await;
    app.exit(0);
}

/// On the main thread, before its event loop runs.
pub fn begin(app: &AppHandle, instance: Option<Instance>, hidden: bool) -> tauri::Result<()> {
    let handle = app.clone();
    spawn(async move {
        sigil_runtime::quit_signal().await;
        quit(handle).await;
    });
    // Before the window, since agents may be waiting for the port.
    spawn(serve(app.clone(), hidden));
    spawn(notifications::follow(app.clone()));
    tray::create(app);
    spawn(look_for_tray(app.clone(), hidden));
    if !hidden {
        window::open(app)?;
    }

    let handle = app.clone();
    let answer = move |request| match request {
        InstanceRequest::Show => window::show(&handle, None),
        InstanceRequest::Serve => drop(spawn(serve(handle.clone(), false))),
    };
    *app.state::<Lifecycle>().instance.lock() =
        instance.map(|instance| instance.on_request(answer));
    Ok(())
}

pub fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        RunEvent::WindowEvent { label, event, .. } => window::on_event(app, &label, &event),
        // The window has gone.
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            app.state::<Bridge>().hang_up();
            spawn(stay_or_quit(app.clone()));
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::show(app, None),
        // Quit in the macOS menu comes straight here.
        RunEvent::Exit => block_on(stop(app)),
        _ => {}
    }
}

async fn serve(app: AppHandle, show_failure: bool) {
    if let Err(sentence) = app.state::<Service>().start().await {
        tracing::error!("{sentence}");
        if show_failure && !is_quitting(&app) {
            window::show(&app, None);
        }
    }
}

async fn look_for_tray(app: AppHandle, hidden: bool) {
    let mut found = tray::check(&app).await;
    if hidden && found == Err(Missing::Host) {
        tokio::time::sleep(TRAY_PATIENCE).await;
        found = tray::check(&app).await;
    }
    let Err(missing) = found else { return };
    tracing::warn!("{missing}");
    eprintln!("{missing} Closing the window quits.");
    if hidden && !is_quitting(&app) {
        window::show_minimised(&app);
    }
}

async fn stay_or_quit(app: AppHandle) {
    let has_tray = tray::check(&app).await.is_ok();
    if is_quitting(&app) || window::is_open(&app) {
        return;
    }
    if !has_tray {
        quit(app).await;
    } else if app.state::<Windows>().is_first_close() {
        notifications::show(
            "Sigil Console goes on running. Open it or quit it from its tray icon.".into(),
        )
        .await;
    }
}

fn is_quitting(app: &AppHandle) -> bool {
    app.state::<Lifecycle>().is_quitting.load(Ordering::SeqCst)
}

async fn stop(app: &AppHandle) {
    app.state::<Windows>().save();
    app.state::<Bridge>().hang_up();
    app.state::<Service>().stop().await;
}
