//! The tickets of an instance's KV requests, each kept until the script has acted on its reply.

use std::collections::HashMap;
use std::sync::Arc;

use super::tables::Tables;
use crate::wire::Id;
use crate::{Host, KvIntent, KvRequest, KvTicket, Source};

#[derive(Default)]
pub struct KvTickets {
    open: HashMap<Id, Arc<dyn KvTicket>>,
    /// Of the reply that the script is acting on. The call that an operation is put down to can change
    /// between a read and its write, so it is this that ties the two together.
    handling: Option<Arc<dyn KvTicket>>,
}

/// Empty for an operation that takes no turn.
#[derive(Default)]
pub struct Ticket(Option<Arc<dyn KvTicket>>);

impl Tables {
    pub fn kv_ticket(
        &mut self,
        op: Id,
        host: &dyn Host,
        binding: &str,
        request: &KvRequest,
    ) -> Ticket {
        self.may_write_kv |= matches!(request, KvRequest::Put { .. } | KvRequest::Delete { .. });
        let intent = KvIntent { binding, request, may_write: self.may_write_kv };
        let tickets = &mut self.work.kv;
        let ticket = match &tickets.handling {
            Some(earlier) => Some(earlier.follow(intent)),
            None => host.kv_ticket(intent),
        };
        tickets.open.extend(ticket.clone().map(|ticket| (op, ticket)));
        Ticket(ticket)
    }
}

impl KvTickets {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn handle(&mut self, op: Option<Id>) {
        self.handling = op.and_then(|op| self.open.remove(&op));
    }

    pub fn forget(&mut self, op: Id) {
        self.open.remove(&op);
    }
}

impl Ticket {
    pub async fn in_turn<T>(self, work: impl Future<Output = T>) -> Result<T, String> {
        let Some(ticket) = self.0 else { return Ok(work.await) };
        ticket.ready().await?;
        let done = work.await;
        ticket.answered();
        Ok(done)
    }
}

/// Whether `put` or `delete` stands in it as a word. Code can also compute a method's name, so the
/// answer may spare reads their waiting, but must not be what keeps an update from being lost.
pub fn names_a_write(source: &Source) -> bool {
    let (Source::Module(text) | Source::Execute(text)) = source;
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    ["put", "delete"].iter().flat_map(|name| text.match_indices(name)).any(|(at, name)| {
        !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter)
    })
}
