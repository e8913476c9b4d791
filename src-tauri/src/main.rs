//! The desktop shell of Sigil Console: a window, a tray icon and notifications, over a runtime that
//! runs in this process, or in a `sigil serve` that had the home first.
//!
//! The page reaches the owner API over IPC rather than the port, so it holds no token and works
//! while the port is taken.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod arguments;
mod attachment;
mod bridge;
mod browser;
mod instance;
mod lifecycle;
mod link;
mod notifications;
mod service;
mod tray;
mod window;

use std::error::Error;
use std::process::ExitCode;

use sigil_runtime::Home;
use tauri::Manager;
use tauri::webview::PageLoadEvent;

use crate::arguments::{Arguments, Request, USAGE};
use crate::bridge::Bridge;
use crate::instance::{Instance, InstanceRequest, Launch};
use crate::lifecycle::Lifecycle;
use crate::service::Service;
use crate::window::Windows;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Request::Help) => println!("{USAGE}"),
        Ok(Request::Version) => println!("sigil-console {}", env!("CARGO_PKG_VERSION")),
        Ok(Request::Run(arguments)) => {
            return run(arguments).unwrap_or_else(|error| {
                eprintln!("error: {error}");
                ExitCode::FAILURE
            });
        }
        Err(problem) => {
            eprintln!("error: {problem}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn run(Arguments { hidden, home }: Arguments) -> Result<ExitCode, Box<dyn Error>> {
    window::require_display()?;
    // Without a home there is still a window, which says why.
    let home = home.map(Home::at).map_or_else(Home::locate, Ok).map_err(|error| error.to_string());
    // This also makes the home, and makes it private, so it comes before the window's own files.
    let _log = home.as_ref().map(sigil_runtime::init_logging);
    let folder = home.as_ref().ok().map(|home| home.path().join("window"));
    let request = if hidden { InstanceRequest::Serve } else { InstanceRequest::Show };
    let instance = match folder.as_deref().map(|folder| Instance::claim(folder, request)) {
        Some(Ok(Launch::Second)) => {
            let raised = if hidden { "" } else { ", and its window has been raised" };
            println!("Sigil Console is open already{raised}.");
            return Ok(ExitCode::SUCCESS);
        }
        Some(Ok(Launch::First(instance))) => Some(instance),
        // The runtime meets the same unusable home, and has the better sentence for it.
        Some(Err(_)) | None => None,
    };

    let app = tauri::Builder::default()
        .manage(Service::new(home))
        .manage(Windows::new(folder.filter(|_| instance.is_some())))
        .manage(Bridge::default())
        .manage(Lifecycle::default())
        .invoke_handler(tauri::generate_handler![
            bridge::start,
            bridge::send,
            bridge::read,
            bridge::cancel,
            bridge::watch,
            browser::open_url,
            lifecycle::shell_state,
            lifecycle::quit
        ])
        .on_page_load(|webview, load| {
            if load.event() == PageLoadEvent::Started {
                webview.state::<Bridge>().hang_up();
            }
        })
        .build(tauri::generate_context!())?;

    window::require_ui(app.handle())?;
    lifecycle::begin(app.handle(), instance, hidden)?;
    let code = app.run_return(lifecycle::on_event);
    Ok(if code == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
