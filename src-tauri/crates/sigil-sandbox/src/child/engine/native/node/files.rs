//! Requests to the parent for files. The script waits for each, and a failure is returned to it as
//! `{ code, reason }`, of which it makes Node's error.

use bytes::Bytes;
use rquickjs::convert::List;
use rquickjs::{Ctx, Object, Result, TypedArray};

use super::buffer::reserve;
use crate::child::engine::Shared;
use crate::child::engine::native::{Natives, bare_object};
use crate::child::engine::state::Callback;
use crate::child::engine::values::{Data, Text};
use crate::{
    FileAction, FileError, FileKind, FileReply, FileRequest, FileStat, MAX_FILE_WRITE, Removal,
    WriteMode,
};

/// In bytes, as on Linux.
const MAX_PATH: usize = 4096;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.object.set("maxWrite", MAX_FILE_WRITE)?;
    natives.add_with("atCallEnd", |shared| {
        move |callback: Callback| shared.state.borrow_mut().at_end(callback)
    })?;
    natives.add_with("currentCall", |shared| move || shared.state.borrow().current_call())?;
    natives.add_with("read", |shared| {
        move |ctx: Ctx<'js>, Text(path), offset: u64, length: u64| {
            ask(&ctx, &shared, path, FileAction::Read { offset, length })
        }
    })?;
    natives.add_with("write", |shared| {
        move |ctx: Ctx<'js>, Text(path), data: Data<'js>, mode: String| {
            let length = data.with(<[u8]>::len);
            if length > MAX_FILE_WRITE {
                let reason = format!("a write takes at most {} MB", MAX_FILE_WRITE >> 20);
                return answer(&ctx, Err(FileError::new("EFBIG", reason)));
            }
            let _charge = reserve(&shared, length)?;
            let data = data.with(Bytes::copy_from_slice);
            ask(&ctx, &shared, path, FileAction::Write { data, mode: write_mode(&mode) })
        }
    })?;
    natives.add_with("copy", |shared| {
        move |ctx: Ctx<'js>, Text(path), Text(to), mode: String| {
            ask(&ctx, &shared, path, FileAction::Copy { to, mode: write_mode(&mode) })
        }
    })?;
    natives.add_with("rename", |shared| {
        move |ctx: Ctx<'js>, Text(path), Text(to)| {
            ask(&ctx, &shared, path, FileAction::Rename { to })
        }
    })?;
    natives.add_with("act", |shared| {
        move |ctx: Ctx<'js>, Text(path), action: String| {
            ask(&ctx, &shared, path, plain_action(&action).ok_or(rquickjs::Error::Unknown)?)
        }
    })
}

fn plain_action(name: &str) -> Option<FileAction> {
    Some(match name {
        "stat" => FileAction::Stat { follow: true },
        "statLink" => FileAction::Stat { follow: false },
        "mayRead" => FileAction::Access { write: false },
        "mayWrite" => FileAction::Access { write: true },
        "list" => FileAction::List,
        "makeFolder" => FileAction::MakeFolder { recursive: false },
        "makeFolders" => FileAction::MakeFolder { recursive: true },
        "makePrivate" => FileAction::MakePrivate,
        "removeFile" => FileAction::Remove(Removal::File),
        "removeFolder" => FileAction::Remove(Removal::EmptyFolder),
        "removeTree" => FileAction::Remove(Removal::Tree),
        "realPath" => FileAction::RealPath,
        _ => return None,
    })
}

fn write_mode(name: &str) -> WriteMode {
    match name {
        "append" => WriteMode::Append,
        "create" => WriteMode::Create,
        _ => WriteMode::Replace,
    }
}

fn ask<'js>(
    ctx: &Ctx<'js>,
    shared: &Shared,
    path: String,
    action: FileAction,
) -> Result<Object<'js>> {
    let longest = match &action {
        FileAction::Rename { to } | FileAction::Copy { to, .. } => to.len().max(path.len()),
        _ => path.len(),
    };
    if longest > MAX_PATH {
        return answer(ctx, Err(FileError::new("ENAMETOOLONG", "name too long")));
    }
    let call = shared.state.borrow().current_call();
    answer(ctx, shared.governor.wait_for_file(call, FileRequest { path, action }))
}

fn answer<'js>(
    ctx: &Ctx<'js>,
    result: std::result::Result<FileReply, FileError>,
) -> Result<Object<'js>> {
    let object = bare_object(ctx)?;
    match result {
        Err(FileError { code, reason }) => {
            object.set("code", code)?;
            object.set("reason", reason)?;
        }
        Ok(FileReply::Done) => {}
        Ok(FileReply::Read { data, stat }) => {
            object.set("data", TypedArray::<u8>::new_copy(ctx.clone(), data)?)?;
            describe(&object, stat)?;
        }
        Ok(FileReply::Stat(stat)) => describe(&object, stat)?,
        Ok(FileReply::Entries(entries)) => {
            let pairs = entries.into_iter().map(|(name, kind)| List((name, kind_name(kind))));
            object.set("entries", Vec::from_iter(pairs))?;
        }
        Ok(FileReply::Path(path)) => object.set("path", path)?,
    }
    Ok(object)
}

fn describe(object: &Object<'_>, stat: FileStat) -> Result<()> {
    object.set("kind", kind_name(stat.kind))?;
    object.set("size", stat.size as f64)?;
    object.set("inode", stat.inode as f64)?;
    object.set("isReadOnly", stat.is_read_only)?;
    object.set("accessed", stat.accessed)?;
    object.set("modified", stat.modified)?;
    object.set("created", stat.created)
}

fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "file",
        FileKind::Folder => "folder",
        FileKind::Link => "link",
        FileKind::Other => "other",
    }
}
