//! The one window.

use std::error::Error;
use std::path::PathBuf;

use tauri::webview::{Color, NewWindowResponse};
use tauri::{AppHandle, Manager, Theme, Url, WebviewUrl, WebviewWindowBuilder};

const LABEL: &str = "main";
/// `--canvas` in tokens.css. A webview is white until its page is drawn, which on a dark desktop is a flash.
const DARK_CANVAS: Color = Color(0x0f, 0x10, 0x13, 0xff);

/// Without one, GTK's start-up ends in a panic.
pub fn require_display() -> Result<(), &'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err("there is no display for a window. `sigil serve` runs without one.");
    }
    Ok(())
}

/// `storage` is where the webview keeps its own files; without it, the OS's folder for the app.
pub fn open(app: &AppHandle, storage: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
    if app.asset_resolver().get("index.html".to_owned()).is_none() {
        return Err(
            "this build has no UI in it. scripts/run builds the UI, then the window.".into()
        );
    }
    let mut window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Sigil Console")
        .inner_size(1200.0, 780.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        .center()
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny);
    if let Some(storage) = storage {
        window = window.data_directory(storage);
    }
    let window = window.build()?;
    if window.theme().is_ok_and(|theme| theme == Theme::Dark) {
        window.set_background_color(Some(DARK_CANVAS))?;
    }
    Ok(())
}

pub fn raise(app: &AppHandle) {
    let Some(window) = app.get_webview_window(LABEL) else { return };
    if let Err(error) =
        window.unminimize().and_then(|()| window.show()).and_then(|()| window.set_focus())
    {
        tracing::warn!(%error, "the window could not be raised");
    }
}

pub fn close(app: &AppHandle) {
    if app.get_webview_window(LABEL).is_some_and(|window| window.destroy().is_err()) {
        app.exit(0);
    }
}

/// The page acts as the owner, so nothing else may take its place. Windows serves it over `http`.
fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || (cfg!(windows) && url.host_str() == Some("tauri.localhost"))
}
