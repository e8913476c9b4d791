//! The owner's folders, as capabilities reach them.
//!
//! A grant names where a folder really is. That path is opened without following any link, and all
//! below it through cap-std, which follows none that leads out. So nothing that is renamed or linked,
//! even while a request is under way, changes what a grant reaches.

mod actions;
mod errors;

use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use sigil_api::text::shorten;
use sigil_base::capability::Folder;
use sigil_base::home::Home;
use sigil_base::paths::{expand, is_file_name, is_on_a_drive, normalize, real, within};
use sigil_sandbox::{FileError, Node};

use errors::describe;

pub struct Folders {
    /// What `~` stands for.
    user_home: PathBuf,
    app_home: Home,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// A path within a granted folder.
struct Place {
    root: Dir,
    /// Where `root` is.
    root_path: PathBuf,
    /// `.` for the folder itself.
    path: PathBuf,
}

impl Folders {
    pub fn new(user_home: PathBuf, app_home: Home) -> Self {
        Self { user_home, app_home }
    }

    /// Notes where the folder's path leads now. It need not exist yet. This blocks.
    pub fn pin(&self, folder: &mut Folder) -> Result<(), String> {
        // Before it is looked at, since Windows offers the owner's credentials to a share's host.
        let named = Some(self.expand(&folder.path)).filter(|it| is_on_a_drive(it));
        let target = named.map(|it| real(&it)).filter(|it| is_on_a_drive(it)).ok_or_else(|| {
            format!("{} is not on one of this machine's own drives, such as C:", folder.path)
        })?;
        if self.meets_app_home(&target) {
            return Err(format!(
                "{} holds Sigil Console's own data, or is part of it. Name only the folder that is needed, such as ~/Documents/reports",
                folder.path
            ));
        }
        let target = match target.strip_prefix(real(&self.user_home)) {
            Ok(rest) => Path::new("~").join(rest).components().collect(),
            Err(_) => target,
        };
        folder.target = target
            .to_str()
            .ok_or_else(|| format!("{} leads to a path that is not text", folder.path))?
            .into();
        Ok(())
    }

    /// Code with no folders learns nothing of the owner's.
    pub fn places_for(&self, folders: &[Folder]) -> Node {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        match folders.first() {
            Some(first) => Node {
                home: text(&self.user_home),
                working_folder: text(&self.expand(&first.path)),
            },
            None => Node { home: "/".into(), working_folder: "/".into() },
        }
    }

    fn find(&self, folders: &[Folder], path: &str, access: Access) -> Result<Place, FileError> {
        let refuse = |reason: String| FileError::new("EACCES", reason);
        let Some(first) = folders.first() else {
            return Err(refuse("this capability has no folders. Deploy it with `folders`, and the owner can grant them".into()));
        };
        if path.is_empty() {
            return Err(describe(io::ErrorKind::NotFound.into()));
        }
        let full = normalize(&self.expand(&first.path).join(self.expand(path)));
        let holders = folders.iter().filter_map(|folder| {
            let target = self.target_of(folder);
            let inner =
                within(&full, &self.expand(&folder.path)).or_else(|| within(&full, &target));
            Some((folder, inner?, target))
        });
        // The outermost, within which the most links can be followed.
        let best = holders.max_by_key(|(folder, inner, _)| {
            (folder.write || access == Access::Read, inner.components().count())
        });
        let Some((folder, inner, root_path)) = best else {
            let listed: Vec<_> = folders.iter().map(|it| it.path.as_str()).collect();
            return Err(refuse(format!(
                "it is outside this capability's folders ({})",
                shorten(&listed.join(", "), 500)
            )));
        };
        if access == Access::Write && !folder.write {
            return Err(refuse(format!(
                "{} is granted only for reading. Deploy with \"write\": true for it",
                folder.path
            )));
        }
        if let Some(name) = inner.iter().find(|name| !is_file_name(name)) {
            let name = name.to_string_lossy();
            let reason = format!("Windows allows no file named {:?}", shorten(&name, 100));
            return Err(FileError::new("EINVAL", reason));
        }
        // The app may have been moved, or the grant imported from another machine.
        if self.meets_app_home(&root_path) {
            return Err(refuse(format!("{} holds Sigil Console's own data", folder.path)));
        }
        let root = open_without_links(&root_path, folder.write).map_err(|error| match real(&root_path) == root_path {
            true if root_path.is_file() => refuse(format!("{} is a file. Deploy with the folder that holds it", folder.path)),
            true => describe(error),
            false => refuse(format!("{} now leads elsewhere than when it was granted. Deploy again, to ask for that place", folder.path)),
        })?;
        Ok(Place { root, root_path, path: Path::new(".").join(inner).components().collect() })
    }

    fn expand(&self, path: &str) -> PathBuf {
        expand(Path::new(path), &self.user_home)
    }

    fn target_of(&self, folder: &Folder) -> PathBuf {
        match Path::new(&folder.target).strip_prefix("~") {
            Ok(rest) => real(&self.user_home).join(rest),
            Err(_) => folder.target.clone().into(),
        }
    }

    /// A folder above the home is refused too, since within it a rename or a link could lead there.
    fn meets_app_home(&self, folder: &Path) -> bool {
        let mut ours = Vec::from(self.app_home.real_places());
        ours.push(self.app_home.path().to_owned());
        if cfg!(target_os = "macos") {
            // Each of a user's files is there too, by a join that is no symbolic link.
            let data = Path::new("/System/Volumes/Data");
            let twin = |path: &PathBuf| match path.strip_prefix(data) {
                Ok(rest) => Path::new("/").join(rest),
                Err(_) => data.join(path.strip_prefix("/").unwrap_or(path)),
            };
            ours.extend(ours.iter().map(twin).collect::<Vec<_>>());
        }
        ours.iter().any(|path| within(path, folder).or(within(folder, path)).is_some())
    }
}

/// A folder that may be written is made if it is missing.
fn open_without_links(path: &Path, may_create: bool) -> io::Result<Dir> {
    let top =
        path.ancestors().last().filter(|top| top.has_root()).ok_or(io::ErrorKind::NotFound)?;
    let mut folder = Dir::open_ambient_dir(top, ambient_authority())?;
    for step in path.strip_prefix(top).into_iter().flatten() {
        if may_create && folder.symlink_metadata(step).is_err() {
            folder.create_dir_all(step)?;
        }
        folder = folder.open_dir_nofollow(step)?;
    }
    Ok(folder)
}
