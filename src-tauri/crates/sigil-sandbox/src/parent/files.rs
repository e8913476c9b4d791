//! Carries out a script's requests for files. An instance waits for each, so it has one at a time.

use std::sync::Arc;

use super::Violation;
use super::resident::Resident;
use super::time::timeout;
use crate::wire::{Command, Id, ToChild};
use crate::{FileError, FileRequest};

impl Resident {
    pub fn begin_file(self: &Arc<Self>, call: Id, request: FileRequest) -> Result<(), Violation> {
        let mut tables = self.tables.lock();
        if std::mem::replace(&mut tables.awaits_file, true) {
            return Err(Violation("it asked for two files at once"));
        }
        let call = tables.calls.get(&call).map(|call| (call.host.clone(), call.limits.timeout));
        drop(tables);

        let resident = self.clone();
        tokio::spawn(async move {
            let result = match call {
                Some((host, limit)) => {
                    timeout(limit, host.file(request)).await.unwrap_or_else(|_| {
                        Err(FileError::new("ETIMEDOUT", "the disk gave no answer"))
                    })
                }
                None => Err(FileError::new("ECANCELED", "the call has ended")),
            };
            resident.outbox.room().await;
            resident.tables.lock().awaits_file = false;
            let answer = |result| ToChild::Instance(resident.id, Command::File(result));
            if let Err(error) = resident.outbox.try_send(&answer(result)) {
                resident.outbox.send(&answer(Err(FileError::new("E2BIG", error.to_string()))));
            }
        });
        Ok(())
    }
}
