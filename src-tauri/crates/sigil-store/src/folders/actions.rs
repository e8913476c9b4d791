//! What a capability can do to a file, once its place is found.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{File, FileType, Metadata, OpenOptions};
use cap_std::time::SystemTime;
use cap_tempfile::TempFile;
use sigil_base::capability::Folder;
use sigil_sandbox::{
    FileAction, FileError, FileKind, FileReply, FileRequest, FileStat, MAX_FILE_READ, Removal,
    WriteMode,
};

use super::errors::describe;
use super::{Access, Folders, Place};

const MOST_ENTRIES: usize = 200_000;

impl Folders {
    /// Carries out a request within `folders`, which the caller has found to be granted. This blocks.
    pub fn serve(&self, folders: &[Folder], request: FileRequest) -> Result<FileReply, FileError> {
        let FileRequest { path, action } = request;
        let reading = |path: &str| self.find(folders, path, Access::Read);
        let writing = |path: &str| self.find(folders, path, Access::Write);
        let done = |()| FileReply::Done;
        let reply = match action {
            FileAction::Read { offset, length } => reading(&path)?.read(offset, length),
            FileAction::Write { data, mode } => {
                writing(&path)?.write(&mut &*data, mode, None).map(done)
            }
            FileAction::Stat { follow } => {
                reading(&path)?.metadata(follow).map(|it| FileReply::Stat(stat(&it)))
            }
            FileAction::Access { write: false } => {
                reading(&path)?.metadata(true).map(drop).map(done)
            }
            FileAction::Access { write: true } => {
                writing(&path)?.metadata(true).and_then(writable).map(drop).map(done)
            }
            FileAction::List => reading(&path)?.list(),
            // It is usual to make sure of a folder that is there already.
            FileAction::MakeFolder { recursive: true } if reading(&path)?.is_folder() => {
                Ok(FileReply::Done)
            }
            FileAction::MakeFolder { recursive } => writing(&path)?.make_folder(recursive),
            FileAction::MakePrivate => writing(&path)?.below_root()?.make_private().map(done),
            FileAction::Remove(removal) => writing(&path)?.below_root()?.remove(removal).map(done),
            FileAction::Rename { to } => {
                let (from, to) = (writing(&path)?.below_root()?, writing(&to)?.below_root()?);
                from.root.rename(&from.path, &to.root, &to.path).map(done)
            }
            FileAction::Copy { to, mode } => {
                let (from, to) = (reading(&path)?, writing(&to)?);
                let opened = from.open(OpenOptions::new().read(true));
                // Its length is fixed first, since it may be the file that is being appended to.
                opened
                    .and_then(|(file, it)| to.write(&mut file.take(it.len()), mode, Some(&it)))
                    .map(done)
            }
            FileAction::RealPath => {
                let place = reading(&path)?;
                place.root.canonicalize(&place.path).map(|inner| place.reply_with(&inner))
            }
        };
        reply.map_err(describe)
    }
}

impl Place {
    fn below_root(self) -> Result<Self, FileError> {
        match self.path == Path::new(".") {
            true => {
                Err(FileError::new("EACCES", "a granted folder itself cannot be moved or removed"))
            }
            false => Ok(self),
        }
    }

    fn metadata(&self, follow: bool) -> io::Result<Metadata> {
        if follow { self.root.metadata(&self.path) } else { self.root.symlink_metadata(&self.path) }
    }

    fn is_folder(&self) -> bool {
        self.root.is_dir(&self.path)
    }

    fn reply_with(&self, inner: &Path) -> FileReply {
        let full: PathBuf = self.root_path.join(inner).components().collect();
        FileReply::Path(full.to_string_lossy().into_owned())
    }

    /// Only a plain file. Opening a pipe would otherwise wait for ever.
    fn open(&self, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
        let file = self.root.open_with(&self.path, options.nonblock(true))?;
        let metadata = file.metadata().and_then(plain_file)?;
        Ok((file, metadata))
    }

    fn read(&self, offset: u64, length: u64) -> io::Result<FileReply> {
        let (mut file, metadata) = self.open(OpenOptions::new().read(true))?;
        file.seek(SeekFrom::Start(offset))?;
        let mut data = Vec::new();
        file.take(length.min(MAX_FILE_READ as u64)).read_to_end(&mut data)?;
        Ok(FileReply::Read { data: data.into(), stat: stat(&metadata) })
    }

    /// A new file that is a copy is no more open to others than its `original`.
    fn write(
        &self,
        data: &mut impl Read,
        mode: WriteMode,
        original: Option<&Metadata>,
    ) -> io::Result<()> {
        let mut options = OpenOptions::new();
        let options = match mode {
            WriteMode::Replace => return self.replace(data, original),
            WriteMode::Append => options.append(true).create(true),
            WriteMode::Create => options.write(true).create_new(true),
        };
        let (mut file, _) = self.open(options)?;
        if let Some(original) = original.filter(|_| mode == WriteMode::Create) {
            file.set_permissions(original.permissions())?;
        }
        io::copy(data, &mut file).map(drop)
    }

    /// A link stays a link, and a file keeps its permissions.
    fn replace(&self, data: &mut impl Read, original: Option<&Metadata>) -> io::Result<()> {
        let (path, earlier) = match self.root.canonicalize(&self.path) {
            Ok(target) => (
                Path::new(".").join(target),
                Some(self.metadata(true).and_then(plain_file).and_then(writable)?),
            ),
            Err(error) if error.kind() == ErrorKind::NotFound => (self.path.clone(), None),
            Err(error) => return Err(error),
        };
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        let folder = self.root.open_dir(folder)?;
        let mut draft = TempFile::new(&folder)?;
        if let Some(model) = earlier.as_ref().or(original) {
            draft.as_file().set_permissions(model.permissions())?;
        }
        io::copy(data, &mut draft)?;
        draft.as_file().sync_all()?;
        draft.replace(name)
    }

    fn list(&self) -> io::Result<FileReply> {
        let mut entries = Vec::new();
        for entry in self.root.read_dir(&self.path)? {
            let entry = entry?;
            entries
                .push((entry.file_name().to_string_lossy().into_owned(), kind(entry.file_type()?)));
            if entries.len() > MOST_ENTRIES {
                return Err(io::Error::other(format!(
                    "the folder has over {MOST_ENTRIES} entries"
                )));
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(FileReply::Entries(entries))
    }

    fn make_folder(&self, recursive: bool) -> io::Result<FileReply> {
        if !recursive {
            return self.root.create_dir(&self.path).map(|()| FileReply::Done);
        }
        let missing = self
            .path
            .ancestors()
            .take_while(|it| it.file_name().is_some() && !self.root.exists(it));
        let first = missing.last().map(|path| self.reply_with(path));
        self.root.create_dir_all(&self.path)?;
        Ok(first.unwrap_or(FileReply::Done))
    }

    #[cfg(unix)]
    fn make_private(&self) -> io::Result<()> {
        use cap_std::fs::{Permissions, PermissionsExt};
        let mode = self.metadata(true)?.permissions().mode() & 0o700;
        self.root.set_permissions(&self.path, Permissions::from_mode(mode))
    }

    /// As in Node.js, a mode means nothing there.
    #[cfg(not(unix))]
    fn make_private(&self) -> io::Result<()> {
        Ok(())
    }

    fn remove(&self, removal: Removal) -> io::Result<()> {
        match removal {
            Removal::EmptyFolder => self.root.remove_dir(&self.path),
            Removal::Tree if self.metadata(false)?.is_dir() => self.root.remove_dir_all(&self.path),
            Removal::File | Removal::Tree => self.root.remove_file(&self.path),
        }
    }
}

fn plain_file(metadata: Metadata) -> io::Result<Metadata> {
    match kind(metadata.file_type()) {
        FileKind::File => Ok(metadata),
        FileKind::Folder => Err(ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a plain file")),
    }
}

/// Renaming a new file over it would take no notice of this.
fn writable(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.permissions().readonly() {
        Err(ErrorKind::PermissionDenied.into())
    } else {
        Ok(metadata)
    }
}

fn kind(file_type: FileType) -> FileKind {
    match file_type {
        it if it.is_symlink() => FileKind::Link,
        it if it.is_dir() => FileKind::Folder,
        it if it.is_file() => FileKind::File,
        _ => FileKind::Other,
    }
}

fn stat(metadata: &Metadata) -> FileStat {
    let millis = |time: io::Result<SystemTime>| {
        let since = time.ok()?.into_std().duration_since(UNIX_EPOCH).ok()?;
        Some(since.as_secs_f64() * 1000.0)
    };
    let modified = millis(metadata.modified()).unwrap_or_default();
    FileStat {
        kind: kind(metadata.file_type()),
        size: metadata.len(),
        #[cfg(unix)]
        inode: cap_std::fs::MetadataExt::ino(metadata),
        #[cfg(not(unix))]
        inode: 0,
        is_read_only: metadata.permissions().readonly(),
        accessed: millis(metadata.accessed()).unwrap_or(modified),
        modified,
        created: millis(metadata.created()).unwrap_or(modified),
    }
}
