//! Opens a page in the owner's browser, since the window itself goes nowhere.

use tauri::Url;

/// The system would open a file or another app's link as readily.
#[tauri::command]
pub async fn open_url(url: String) -> Result<(), String> {
    let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("That is not the address of a web page.")?;
    open::that_detached(url.as_str())
        .map_err(|error| format!("No browser could be opened: {error}."))
}
