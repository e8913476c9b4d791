//! The one window. Closing it destroys its webview, so that it costs nothing until it is wanted again.

mod current;
mod memory;

use std::path::PathBuf;

use parking_lot::Mutex;
use tauri::async_runtime::spawn_blocking;
use tauri::webview::{Color, NewWindowResponse};
use tauri::{
    AppHandle, Manager, Theme, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent,
};

use current::{Current, Step};
use memory::{Memory, SMALLEST};

/// `--canvas` in tokens.css. A webview is white until its page is drawn, which on a dark desktop is a flash.
const DARK_CANVAS: Color = Color(0x0f, 0x10, 0x13, 0xff);

/// What outlasts each window.
pub struct Windows {
    /// Without one, the webview keeps its files in the OS's folder for the app, and nothing is remembered.
    folder: Option<PathBuf>,
    memory: Mutex<Memory>,
    current: Mutex<Current>,
    /// Held while a window is made, so that a request to raise it waits for it.
    opening: Mutex<()>,
}

impl Windows {
    pub fn new(folder: Option<PathBuf>) -> Self {
        let memory = folder.as_deref().map(Memory::read).unwrap_or_default();
        Self {
            folder,
            memory: Mutex::new(memory),
            current: Mutex::default(),
            opening: Mutex::new(()),
        }
    }

    pub fn save(&self) {
        if let Some(folder) = &self.folder {
            self.memory.lock().write(folder);
        }
    }

    /// True once for each home.
    pub fn is_first_close(&self) -> bool {
        let is_first = !std::mem::replace(&mut self.memory.lock().has_closed_to_tray, true);
        self.save();
        is_first
    }
}

/// Tauri panics where there is none, or where the one that is named has gone, as after `ssh -X`.
pub fn require_display() -> Result<(), &'static str> {
    #[cfg(target_os = "linux")]
    if gtk::init().is_err() {
        return Err("there is no display for a window. `sigil serve` runs without one.");
    }
    Ok(())
}

pub fn require_ui(app: &AppHandle) -> Result<(), &'static str> {
    let index = app.asset_resolver().get("index.html".to_owned());
    index.map(drop).ok_or("this build has no UI in it. scripts/run builds the UI, then the window.")
}

/// Only for the first window, which is made before the event loop runs.
pub fn open(app: &AppHandle) -> tauri::Result<()> {
    match request(app) {
        Step::Make(label) => build(app, &label, None).map(drop),
        Step::Raise(_) => Ok(()),
    }
}

/// Raises the window, or opens one. `place` is a screen's hash, as in `#/breakers`.
pub fn show(app: &AppHandle, place: Option<&'static str>) {
    // Settled now, so that a request which waits its turn cannot undo a close that came after it.
    let step = request(app);
    in_turn(app, move |app| match step {
        Step::Make(label) => build(app, &label, place).map(drop),
        Step::Raise(label) => app.get_webview_window(&label).map_or(Ok(()), |it| raise(&it, place)),
    });
}

/// Puts the app in the task bar, and out of the way.
pub fn show_minimised(app: &AppHandle) {
    if let Step::Make(label) = request(app) {
        in_turn(app, move |app| build(app, &label, None)?.minimize());
    }
}

/// True also while it is being made.
pub fn is_open(app: &AppHandle) -> bool {
    app.state::<Windows>().current.lock().label().is_some()
}

pub fn close(app: &AppHandle) {
    let label = app.state::<Windows>().current.lock().label().map(str::to_owned);
    let window = label.and_then(|label| app.get_webview_window(&label));
    if let Some(Err(error)) = window.map(|window| window.destroy()) {
        tracing::warn!(%error, "the window could not be closed");
    }
}

/// From the event loop, since a window's own listeners miss what happens while it is being made.
pub fn on_event(app: &AppHandle, label: &str, event: &WindowEvent) {
    let windows = app.state::<Windows>();
    match event {
        WindowEvent::Resized(size) => {
            let Some(window) = app.get_webview_window(label) else { return };
            let (Ok(false), Ok(maximised), Ok(scale)) =
                (window.is_minimized(), window.is_maximized(), window.scale_factor())
            else {
                return;
            };
            let size = size.to_logical::<u32>(scale);
            windows.memory.lock().note(size.width, size.height, maximised);
        }
        WindowEvent::CloseRequested { .. } => windows.current.lock().release(label),
        WindowEvent::Destroyed => {
            windows.current.lock().release(label);
            windows.save();
        }
        _ => {}
    }
}

fn request(app: &AppHandle) -> Step {
    app.state::<Windows>().current.lock().request()
}

fn raise(window: &WebviewWindow, place: Option<&str>) -> tauri::Result<()> {
    if let Some(place) = place {
        window.eval(format!("location.hash = '{place}'"))?;
    }
    window.unminimize().and_then(|()| window.show()).and_then(|()| window.set_focus())
}

/// Off the main thread, where on Windows making a webview would deadlock.
fn in_turn(app: &AppHandle, work: impl FnOnce(&AppHandle) -> tauri::Result<()> + Send + 'static) {
    let app = app.clone();
    spawn_blocking(move || {
        let windows = app.state::<Windows>();
        let _turn = windows.opening.lock();
        if let Err(error) = work(&app) {
            tracing::error!(%error, "the window could not be shown");
        }
    });
}

fn build(app: &AppHandle, label: &str, place: Option<&str>) -> tauri::Result<WebviewWindow> {
    let windows = app.state::<Windows>();
    let memory = *windows.memory.lock();
    let url = WebviewUrl::App(format!("index.html{}", place.unwrap_or_default()).into());
    let mut window = WebviewWindowBuilder::new(app, label, url)
        .title("Sigil Console")
        .inner_size(memory.width.into(), memory.height.into())
        .min_inner_size(SMALLEST.0.into(), SMALLEST.1.into())
        .maximized(memory.maximised)
        .prevent_overflow()
        .center()
        // Tauri's own handler would keep a dropped file from the page.
        .disable_drag_drop_handler()
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny);
    if let Some(folder) = &windows.folder {
        window = window.data_directory(folder.join("webview"));
    }
    let window = window.build().inspect_err(|_| windows.current.lock().release(label))?;
    if window.theme().is_ok_and(|theme| theme == Theme::Dark) {
        window.set_background_color(Some(DARK_CANVAS))?;
    }
    Ok(window)
}

/// The page acts as the owner, so nothing else may take its place. Windows serves it over `http`.
fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || (cfg!(windows) && url.host_str() == Some("tauri.localhost"))
}
