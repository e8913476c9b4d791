//! The parent's side of `node:fs`, played on one folder of the test's. It takes relative paths only.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use sigil_sandbox::{
    FileAction, FileError, FileKind, FileReply, FileRequest, FileStat, MAX_FILE_READ, Removal,
    WriteMode,
};

pub fn serve(folder: Option<&Path>, request: FileRequest) -> Result<FileReply, FileError> {
    let result = folder.ok_or(ErrorKind::PermissionDenied.into()).and_then(|it| act(it, request));
    result.map_err(|error| match error.kind() {
        ErrorKind::NotFound => FileError::new("ENOENT", "no such file or directory"),
        ErrorKind::AlreadyExists => FileError::new("EEXIST", "file already exists"),
        ErrorKind::IsADirectory => FileError::new("EISDIR", "illegal operation on a directory"),
        ErrorKind::NotADirectory => FileError::new("ENOTDIR", "not a directory"),
        ErrorKind::DirectoryNotEmpty => FileError::new("ENOTEMPTY", "directory not empty"),
        _ => FileError::new("EACCES", "permission denied"),
    })
}

fn act(folder: &Path, FileRequest { path: name, action }: FileRequest) -> io::Result<FileReply> {
    let within = |name: &str| match Path::new(name).is_absolute() || name.contains("..") {
        true => Err(io::Error::from(ErrorKind::PermissionDenied)),
        false => Ok(folder.join(name)),
    };
    let path = within(&name)?;
    match action {
        FileAction::Read { offset, length } => {
            let mut file = File::open(path)?;
            let mut data = Vec::new();
            file.seek(SeekFrom::Start(offset))?;
            (&file).take(length.min(MAX_FILE_READ as u64)).read_to_end(&mut data)?;
            return Ok(FileReply::Read { data: data.into(), stat: stat(&file.metadata()?) });
        }
        FileAction::Stat { .. } => return Ok(FileReply::Stat(stat(&fs::metadata(path)?))),
        FileAction::List => {
            let entries = fs::read_dir(path)?.map(Result::unwrap);
            let describe = |entry: fs::DirEntry| {
                (entry.file_name().into_string().unwrap(), stat(&entry.metadata().unwrap()).kind)
            };
            return Ok(FileReply::Entries(entries.map(describe).collect()));
        }
        FileAction::RealPath => {
            return Ok(FileReply::Path(path.canonicalize()?.display().to_string()));
        }
        FileAction::Write { data, mode } => write(&path, &data, mode)?,
        FileAction::Copy { to, mode } => write(&within(&to)?, &fs::read(path)?, mode)?,
        FileAction::Access { .. } | FileAction::MakePrivate => fs::metadata(path).map(drop)?,
        FileAction::MakeFolder { recursive: true } => fs::create_dir_all(path)?,
        FileAction::MakeFolder { recursive: false } => fs::create_dir(path)?,
        FileAction::Remove(Removal::Tree) if path.is_dir() => fs::remove_dir_all(path)?,
        FileAction::Remove(Removal::EmptyFolder) => fs::remove_dir(path)?,
        FileAction::Remove(_) => fs::remove_file(path)?,
        FileAction::Rename { to } => fs::rename(path, within(&to)?)?,
    }
    Ok(FileReply::Done)
}

fn write(path: &Path, data: &[u8], mode: WriteMode) -> io::Result<()> {
    match mode {
        WriteMode::Replace => fs::write(path, data),
        WriteMode::Append => File::options().append(true).create(true).open(path)?.write_all(data),
        WriteMode::Create => File::create_new(path)?.write_all(data),
    }
}

fn stat(metadata: &Metadata) -> FileStat {
    let time = |time: io::Result<SystemTime>| {
        time.map_or(0.0, |time| time.duration_since(UNIX_EPOCH).unwrap().as_secs_f64() * 1000.0)
    };
    FileStat {
        kind: if metadata.is_dir() { FileKind::Folder } else { FileKind::File },
        size: metadata.len(),
        inode: 0,
        is_read_only: metadata.permissions().readonly(),
        accessed: time(metadata.accessed()),
        modified: time(metadata.modified()),
        created: time(metadata.created()),
    }
}
