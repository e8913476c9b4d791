//! A folder that a capability asks for.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use sigil_api::text::shorten;
use sigil_api::wire::{FolderAccess, FolderRequest};

use super::Resource;

const PATH_BYTES: usize = 1024;

/// Both paths are full, or begin with `~` so that they hold on another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    /// As the author wrote it.
    pub path: String,
    /// Where that led at the deploy, through any links. This is what the owner grants.
    pub target: String,
    pub write: bool,
}

impl Folder {
    pub fn new(request: FolderRequest) -> Result<Self, String> {
        let FolderAccess { path, write } = match request {
            FolderRequest::Path(path) => FolderAccess { path, write: false },
            FolderRequest::Access(access) => access,
        };
        let steps = Path::new(path.trim()).components();
        let is_plain = path.len() <= PATH_BYTES
            && !path.contains(char::is_control)
            && steps.clone().all(|step| step != Component::ParentDir);
        let is_full = steps.as_path().is_absolute() || steps.as_path().starts_with("~");
        if !is_plain || !is_full {
            let shown = shorten(&path, 200);
            return Err(format!(
                "{shown:?} is not a folder's full path: write it with no `..`, as in ~/Documents/reports"
            ));
        }
        let path = steps.collect::<std::path::PathBuf>().to_string_lossy().into_owned();
        Ok(Self { target: path.clone(), path, write })
    }

    pub fn resource(&self) -> Resource {
        Resource::Folder { path: self.target.clone(), write: self.write }
    }
}

impl From<&Folder> for FolderAccess {
    fn from(folder: &Folder) -> Self {
        Self { path: folder.path.clone(), write: folder.write }
    }
}
