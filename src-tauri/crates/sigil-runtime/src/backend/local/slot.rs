use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sigil_core::CapabilityId;
use sigil_sandbox::{Failure, Instance, Observer};
use tokio::sync::OnceCell;

use crate::backend::SlotObserver;
use crate::capability::Version;

/// Own dependencies follow their newest version, but others' are pinned, and two paths can lead to
/// two versions of one capability.
const VERSIONS_OF_ANOTHERS: usize = 4;

/// The instances of one resident capability: its own, and its dependencies'.
pub(super) struct Slot {
    id: CapabilityId,
    observer: Arc<dyn SlotObserver>,
    seats: Mutex<Vec<Arc<Seat>>>,
}

/// The place of one version, started at most once however many calls ask for it.
pub(super) struct Seat {
    version: Arc<Version>,
    secrets_revision: u64,
    pub instance: OnceCell<Arc<Instance>>,
}

impl Slot {
    pub fn new(id: CapabilityId, observer: Arc<dyn SlotObserver>) -> Arc<Self> {
        Arc::new(Self { id, observer, seats: Mutex::default() })
    }

    /// What a new seat replaces lives on until its calls have ended.
    pub fn seat(&self, version: &Arc<Version>, secrets_revision: u64) -> Arc<Seat> {
        let mut seats = self.seats.lock();
        let is_same =
            |seat: &Seat| seat.version.id == version.id && seat.version.number == version.number;
        let is_usable = |seat: &Seat| {
            seat.version.digest == version.digest
                && seat.secrets_revision >= secrets_revision
                && seat.instance.get().is_none_or(|instance| instance.is_running())
        };
        if let Some(seat) = seats.iter().find(|seat| is_same(seat) && is_usable(seat)) {
            return seat.clone();
        }
        let seat = Arc::new(Seat {
            version: version.clone(),
            secrets_revision,
            instance: OnceCell::new(),
        });
        let is_sibling = |other: &Seat| other.version.id == version.id;
        if !version.id.shares_agent_with(&self.id) {
            let crowded =
                seats.iter().filter(|other| is_sibling(other)).count() >= VERSIONS_OF_ANOTHERS;
            seats.retain(|other| !(is_same(other) || crowded && is_sibling(other)));
        } else if seats
            .iter()
            .any(|other| is_sibling(other) && other.version.serial > version.serial)
        {
            // A deploy has overtaken this call, which gets an instance to itself.
            return seat;
        } else if version.id == self.id {
            seats.clear();
        } else {
            seats.retain(|other| !is_sibling(other));
        }
        seats.push(seat.clone());
        seat
    }

    pub fn memory_bytes(&self) -> u64 {
        let seats = self.seats.lock();
        seats
            .iter()
            .filter_map(|seat| seat.instance.get())
            .map(|instance| instance.memory_bytes())
            .sum()
    }

    pub fn report_size(&self) {
        self.observer.resized(&self.id, self.memory_bytes());
    }

    pub fn observer_of(self: &Arc<Self>, seat: &Arc<Seat>) -> Arc<dyn Observer> {
        Arc::new(SeatObserver { slot: Arc::downgrade(self), seat: Arc::downgrade(seat) })
    }
}

struct SeatObserver {
    slot: Weak<Slot>,
    seat: Weak<Seat>,
}

impl Observer for SeatObserver {
    fn resized(&self, _: u64) {
        if let Some(slot) = self.slot.upgrade() {
            slot.report_size();
        }
    }

    fn stopped(&self, _: &Failure) {
        let Some(slot) = self.slot.upgrade() else { return };
        let is_ours = |seat: &mut Arc<Seat>| Arc::as_ptr(seat) == self.seat.as_ptr();
        let seat = slot.seats.lock().extract_if(.., is_ours).next();
        slot.report_size();
        if seat.is_some_and(|seat| seat.version.id == slot.id) {
            slot.observer.stopped(&slot.id);
        }
    }
}

/// For an instance that is in no slot.
pub(super) struct Unobserved;

impl Observer for Unobserved {
    fn resized(&self, _: u64) {}

    fn stopped(&self, _: &Failure) {}
}
