//! The accounts of room, between all sources and all targets.

use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::switch::port::{SourceRoomSide, TargetRoomSide};
use crate::switch::scheduler::Turns;

/// Tells each target what the sources have been granted, give back and want of it, and tells the sources
/// which targets have room. Masks have a bit for each target.
///
/// Latency: none for a grant, a refund and the room, and 1 cycle for what is wanted.
#[derive(Default, LogicBlock, Settle)]
pub struct RoomExchange {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub sources: Vec<SourceRoomSide>,
    pub targets: Vec<TargetRoomSide>,
    /// For each source: its grant, that grant if it is a write's, its notified writes, and all that it shows
    /// to the scheduler.
    pub grants: Vec<Signal<In, Word<32>>>,
    pub write_grants: Vec<Signal<In, Word<32>>>,
    pub writes: Vec<Signal<In, Word<32>>>,
    pub waiting: Vec<Signal<In, Word<32>>>,
    pub write_room: Signal<Out, Word<32>>,
    refund_turns: Turns,
    eager_wanted: Reg<Word<32>>,
    write_wanted: Reg<Word<32>>,
    grant_wanted: Reg<Word<32>>,
    promises: Signal<Local, Word<32>>,
    refunds: Signal<Local, Word<32>>,
    all_eager: Signal<Local, Word<32>>,
    all_writes: Signal<Local, Word<32>>,
    all_waiting: Signal<Local, Word<32>>,
    eager_open: Signal<Local, Word<32>>,
    overdrawn: Signal<Local, Word<32>>,
}

impl RoomExchange {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        let [eager_wanted, write_wanted, grant_wanted] = [ports; 3].map(Reg::narrow);
        Self {
            sources: many(ports),
            targets: many(ports),
            grants: many(ports),
            write_grants: many(ports),
            writes: many(ports),
            waiting: many(ports),
            refund_turns: Turns::new(ports, 2),
            eager_wanted,
            write_wanted,
            grant_wanted,
            ..Self::default()
        }
    }
}

impl Logic for RoomExchange {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, eager_wanted, write_wanted, grant_wanted);
        clock!(self, clock, refund_turns);
        self.refund_turns.reset.next = self.reset.val();
        self.promises.next = 0.into();
        self.refunds.next = 0.into();
        self.all_eager.next = 0.into();
        self.all_writes.next = 0.into();
        self.all_waiting.next = 0.into();
        self.write_room.next = 0.into();
        self.eager_open.next = 0.into();
        self.overdrawn.next = 0.into();
        for p in 0..self.sources.len() {
            self.promises.next = self.promises.val() | self.write_grants[p].val();
            self.refunds.next = self.refunds.val() | self.sources[p].refund.val();
            self.all_eager.next = self.all_eager.val() | self.sources[p].eager_waiting.val();
            self.all_writes.next = self.all_writes.val() | self.writes[p].val();
            self.all_waiting.next = self.all_waiting.val() | self.waiting[p].val();
            self.write_room.next =
                self.write_room.val().replace_bit(p, self.targets[p].has_room.val());
            self.eager_open.next =
                self.eager_open.val().replace_bit(p, self.targets[p].eager_open.val());
            self.overdrawn.next =
                self.overdrawn.val().replace_bit(p, self.targets[p].overdrawn.val());
        }
        self.eager_wanted.d.next = self.all_eager.val();
        self.write_wanted.d.next = self.all_writes.val();
        self.grant_wanted.d.next = self.all_waiting.val();

        for p in 0..self.sources.len() {
            self.sources[p].grant.next = self.grants[p].val();
            self.sources[p].is_write.next = self.write_grants[p].val().any();
            self.sources[p].may_refund.next = self.refund_turns.turn.val().get_bit(p);
            self.sources[p].eager_open.next = self.eager_open.val();
            self.sources[p].overdrawn.next = self.overdrawn.val();
            self.targets[p].promise.next = self.promises.val().get_bit(p);
            self.targets[p].refund.next = self.refunds.val().get_bit(p);
            self.targets[p].eager_wanted.next = self.eager_wanted.q.val().get_bit(p);
            self.targets[p].write_wanted.next = self.write_wanted.q.val().get_bit(p);
            self.targets[p].grant_wanted.next = self.grant_wanted.q.val().get_bit(p);
        }
    }
}
