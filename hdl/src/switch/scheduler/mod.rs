//! The scheduler: parallel iterative matching, by priority.

mod age_matrix;
mod aging;
mod pacer;
mod priority;
mod ranked_turns;

pub use aging::{Aging, Turns, fcfs_patience, patience};
pub use pacer::{
    DEBT_BITS, FEW_PORTS, IDLE_COUNT, LEAST_COUNT, LONG_DEBT, RELEASE_COUNT, WRITE_OVERHEAD,
};
pub use priority::{MOST_AGED, Priority, SIZE_BOUNDS};

use crate::Config;
use crate::common::{Crossbar, Transpose, many};
use crate::prelude::*;
use pacer::Pacer;

/// Whether different sources can want one destination. A switch for which they can't is built without
/// what keeps a crossbar busy under contention.
pub fn is_contended(ports: usize) -> bool {
    ports > 2
}

constants! {
    /// Where `long` rides beside a booking's cost.
    pub(crate) LONG_BIT = 6;
}

bus! {
    /// One port of the scheduler. Masks have a bit for each destination.
    ///
    /// A grant holds its source and its destination until the user raises `booked`, for one cycle, in
    /// the cycle of the grant or any later one. From 3 cycles after that, `waiting` must allow for it.
    pub struct SchedulerPort {
        /// The destinations that this source has something for, and room to send to.
        waiting: In = Word<32>,
        /// Those whose shortest transfer has more than so many bytes left.
        over_64: In = Word<32>,
        over_256: In = Word<32>,
        over_1k: In = Word<32>,
        over_4k: In = Word<32>,
        over_16k: In = Word<32>,
        /// One-hot, for one cycle: the destination that this source may send a chunk to.
        grant: Out = Word<32>,
        /// The `grant` of the next cycle.
        upcoming: Out = Word<32>,
        /// One-hot: the source that this port, as a destination, may be granted to in 2 cycles. No other can.
        offer: Out = Word<32>,
        booked: In = bool,
        /// With `booked`: the blocks that the chunk takes, and whether short ones may queue behind it.
        blocks: In = Word<6>,
        long: In = bool,
        /// This cycle, into or out of the switch at this port, was lost to granted chunks.
        source_stalled: In = bool,
        destination_stalled: In = bool,
    }
}

/// The `scheduler` core. An iteration starts in every cycle and takes three:
///
/// 1. each free destination picks its best waiting, free source;
/// 2. each source accepts its best offer, unless an earlier iteration has taken either port;
/// 3. both are held, and the grant leaves.
///
/// Latency: 3 cycles from `waiting` to `grant`. The grants of any cycle, with those that are not yet
/// booked, form a matching.
#[derive(Default, LogicBlock, Settle)]
pub struct Scheduler {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    /// Shortest remaining first, and else oldest first.
    pub cfg_srpt: Signal<In, bool>,
    pub port: Vec<SchedulerPort>,
    /// For each destination, its offer; for each source, the offer that it took, and its grant.
    offer: Vec<Reg<Word<32>>>,
    accept: Vec<Reg<Word<32>>>,
    grant: Vec<Reg<Word<32>>>,
    /// For each destination, the source that holds it; for each source, its booking.
    partner: Vec<Reg<Word<32>>>,
    booking: Vec<Reg<Word<7>>>,
    /// The same, at its destination.
    partner_booking: Vec<Reg<Word<7>>>,
    /// Sources whose booking takes effect now, and those whose booking waits for an earlier chunk.
    booked: Reg<Word<32>>,
    deferred: Reg<Word<32>>,
    is_contended: Param<bool>,
    picker: Vec<Priority>,
    accepter: Vec<Priority>,
    source: Vec<Pacer>,
    destination: Vec<Pacer>,
    aging: Vec<Aging>,
    /// SRPT means long transfers to wait, so it grows impatient more slowly.
    quick_turns: Turns,
    slow_turns: Turns,
    waiting: Transpose,
    over: Vec<Transpose>,
    overdue: Transpose,
    offers: Transpose,
    accepts: Transpose,
    bookings: Crossbar<7>,
    /// For each source and bound, the destinations over it; an overdue pair counts as the shortest.
    sizes: Vec<Signal<Local, Word<32>>>,
    reports: Vec<Signal<Local, Word<7>>>,
    late: Vec<Signal<Local, Word<32>>>,
    free_pairs: Vec<Signal<Local, Word<32>>>,
    eligible: Vec<Signal<Local, Word<32>>>,
    valid_offers: Vec<Signal<Local, Word<32>>>,
    free: Signal<Local, Word<32>>,
    yielding: Signal<Local, Word<32>>,
    open: Signal<Local, Word<32>>,
    held: Signal<Local, Word<32>>,
    taken: Signal<Local, Word<32>>,
    reported: Signal<Local, Word<32>>,
    caught_up: Signal<Local, Word<32>>,
    behind: Signal<Local, Word<32>>,
}

pins!(Scheduler: clk, rst, cfg_srpt, port);

impl Scheduler {
    /// A scheduler for the ports and the chunks of `config`.
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        let masks = || (0..ports).map(|_| Reg::narrow(ports)).collect();
        let priorities = || (0..ports).map(|_| Priority::new(ports)).collect();
        let pacers = || (0..ports).map(|_| Pacer::new(config)).collect();
        Self {
            port: many(ports),
            offer: masks(),
            accept: masks(),
            grant: masks(),
            partner: masks(),
            booking: many(ports),
            partner_booking: many(ports),
            reports: many(ports),
            booked: Reg::narrow(ports),
            deferred: Reg::narrow(ports),
            is_contended: Param::new(is_contended(ports)),
            picker: priorities(),
            accepter: priorities(),
            source: pacers(),
            destination: pacers(),
            aging: (0..ports).map(|_| Aging::new(ports)).collect(),
            quick_turns: Turns::new(ports, fcfs_patience(config, ports)),
            slow_turns: Turns::new(ports, config.patience()),
            waiting: Transpose::new(ports),
            over: (0..SIZE_BOUNDS).map(|_| Transpose::new(ports)).collect(),
            overdue: Transpose::new(ports),
            offers: Transpose::new(ports),
            accepts: Transpose::new(ports),
            bookings: Crossbar::new(ports),
            sizes: many(ports * SIZE_BOUNDS),
            late: many(ports),
            free_pairs: many(ports),
            eligible: many(ports),
            valid_offers: many(ports),
            ..Self::default()
        }
    }
}

impl Logic for Scheduler {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clk, booked, deferred);
        clock!(self, clk, quick_turns, slow_turns);
        self.quick_turns.reset.next = self.rst.val();
        self.slow_turns.reset.next = self.rst.val();
        self.free.next = 0.into();
        self.yielding.next = 0.into();
        self.open.next = 0.into();
        self.held.next = 0.into();
        self.reported.next = 0.into();
        self.caught_up.next = 0.into();
        self.behind.next = 0.into();
        for p in 0..self.port.len() {
            dff_setup!(self, clk, offer[p], accept[p], grant[p], partner[p], booking[p]);
            dff_setup!(self, clk, partner_booking[p]);
            clock!(self, clk, picker[p], accepter[p], source[p], destination[p], aging[p]);
            self.free.next = self.free.val().replace_bit(p, self.source[p].free.val());
            self.yielding.next = self.yielding.val().replace_bit(p, self.source[p].yielding.val());
            self.open.next = self.open.val().replace_bit(p, self.source[p].open.val());
            self.held.next = self.held.val().replace_bit(p, self.destination[p].held.val());
            self.reported.next = self.reported.val().replace_bit(p, self.port[p].booked.val());
            self.caught_up.next =
                self.caught_up.val().replace_bit(p, self.source[p].caught_up.val());
            if !self.destination[p].caught_up.val() {
                self.behind.next = self.behind.val() | self.partner[p].q.val();
            }
        }

        // What each source waits for, and how badly.
        for s in 0..self.port.len() {
            self.waiting.rows[s].next = self.port[s].waiting.val();
            self.aging[s].waiting.next = self.port[s].waiting.val();
            self.aging[s].served.next = self.accept[s].q.val();
            self.aging[s].turn.next = self.quick_turns.turn.val();
            if self.cfg_srpt.val() {
                self.aging[s].turn.next = self.slow_turns.turn.val();
            }
            self.late[s].next = self.aging[s].overdue.val();
            self.overdue.rows[s].next = self.late[s].val();
            self.sizes[s * SIZE_BOUNDS].next = self.port[s].over_64.val() & !self.late[s].val();
            self.sizes[s * SIZE_BOUNDS + 1].next =
                self.port[s].over_256.val() & !self.late[s].val();
            self.sizes[s * SIZE_BOUNDS + 2].next = self.port[s].over_1k.val() & !self.late[s].val();
            self.sizes[s * SIZE_BOUNDS + 3].next = self.port[s].over_4k.val() & !self.late[s].val();
            self.sizes[s * SIZE_BOUNDS + 4].next =
                self.port[s].over_16k.val() & !self.late[s].val();
            for bound in 0..SIZE_BOUNDS {
                self.over[bound].rows[s].next = self.sizes[s * SIZE_BOUNDS + bound].val();
                self.accepter[s].over[bound].next = self.sizes[s * SIZE_BOUNDS + bound].val();
            }
        }

        // Cycle 1: each destination picks.
        for d in 0..self.port.len() {
            self.free_pairs[d].next = 0.into();
            if self.destination[d].free.val() {
                self.free_pairs[d].next = self.free.val() & self.waiting.columns[d].val();
            }
            self.eligible[d].next = self.free_pairs[d].val();
            // Queueing behind a chunk leaves the other port idle, so a pair that needn't goes first.
            if self.destination[d].yielding.val()
                && !(self.is_contended.val() && self.free_pairs[d].val().any())
            {
                self.eligible[d].next =
                    self.eligible[d].val() | (self.yielding.val() & !self.over[0].columns[d].val());
            }
            if self.destination[d].open.val() {
                self.eligible[d].next =
                    self.eligible[d].val() | (self.open.val() & self.overdue.columns[d].val());
            }
            self.picker[d].srpt.next = self.cfg_srpt.val();
            self.picker[d].waiting.next = self.waiting.columns[d].val();
            self.picker[d].served.next = self.accepts.columns[d].val();
            for bound in 0..SIZE_BOUNDS {
                self.picker[d].over[bound].next = self.over[bound].columns[d].val();
            }
            self.picker[d].candidates.next = self.waiting.columns[d].val() & self.eligible[d].val();
            self.offer[d].d.next = self.picker[d].winner.val();
            self.offers.rows[d].next = self.offer[d].q.val();
            self.port[d].offer.next = self.offer[d].q.val();
        }

        // Cycle 2: each source accepts.
        self.taken.next = 0.into();
        for s in 0..self.port.len() {
            self.valid_offers[s].next = 0.into();
            if !self.source[s].held.val() {
                self.valid_offers[s].next = self.offers.columns[s].val() & !self.held.val();
            }
            self.accepter[s].srpt.next = self.cfg_srpt.val();
            self.accepter[s].waiting.next = self.port[s].waiting.val();
            self.accepter[s].served.next = self.accept[s].q.val();
            self.accepter[s].candidates.next = self.valid_offers[s].val();
            self.accept[s].d.next = self.accepter[s].winner.val();
            self.taken.next = self.taken.val() | self.accepter[s].winner.val();
        }

        // Cycle 3: the grant leaves. Both ports are held until it is booked, and paced after that.
        // A chunk that queues behind another at one of its ports starts late at both.
        self.booked.d.next = self.reported.val();
        self.deferred.d.next = 0.into();
        if self.is_contended.val() && !self.rst.val() {
            self.booked.d.next = (self.reported.val() | self.deferred.q.val())
                & self.caught_up.val()
                & !self.behind.val();
            self.deferred.d.next = (self.reported.val() | self.deferred.q.val())
                & (!self.caught_up.val() | self.behind.val());
        }
        for p in 0..self.port.len() {
            self.grant[p].d.next = self.accept[p].q.val();
            self.port[p].grant.next = self.grant[p].q.val();
            self.port[p].upcoming.next = self.accept[p].q.val();
            self.accepts.rows[p].next = self.accept[p].q.val();
            self.partner[p].d.next =
                (self.partner[p].q.val() & !self.booked.q.val()) | self.accepts.columns[p].val();
            self.reports[p].next = self.port[p]
                .blocks
                .val()
                .get_bits::<7>(0)
                .replace_bit(LONG_BIT, self.port[p].long.val());
            if !(self.is_contended.val() && self.deferred.q.val().get_bit(p)) {
                self.booking[p].d.next = self.reports[p].val();
            }
            if !(self.is_contended.val() && (self.deferred.q.val() & self.partner[p].q.val()).any())
            {
                self.partner_booking[p].d.next = self.bookings.outputs[p].val();
            }
            self.bookings.inputs[p].next = self.reports[p].val();
            self.bookings.routes[p].next = self.partner[p].q.val();

            self.source[p].reset.next = self.rst.val();
            self.source[p].favours_short.next = self.cfg_srpt.val();
            self.source[p].matched.next = self.valid_offers[p].val().any();
            self.source[p].booked.next = self.booked.q.val().get_bit(p);
            self.source[p].cost.next = self.booking[p].q.val().get_bits::<6>(0);
            self.source[p].long.next = self.booking[p].q.val().get_bit(LONG_BIT);
            self.source[p].stalled.next = self.port[p].source_stalled.val();
            self.source[p].reserved.next = self.late[p].val().any();
            self.destination[p].reset.next = self.rst.val();
            self.destination[p].favours_short.next = self.cfg_srpt.val();
            self.destination[p].matched.next = self.taken.val().get_bit(p);
            self.destination[p].booked.next = (self.partner[p].q.val() & self.booked.q.val()).any();
            self.destination[p].cost.next = self.partner_booking[p].q.val().get_bits::<6>(0);
            self.destination[p].long.next = self.partner_booking[p].q.val().get_bit(LONG_BIT);
            self.destination[p].stalled.next = self.port[p].destination_stalled.val();
            self.destination[p].reserved.next = self.overdue.columns[p].val().any();

            if self.rst.val() {
                self.offer[p].d.next = 0.into();
                self.accept[p].d.next = 0.into();
                self.grant[p].d.next = 0.into();
                self.partner[p].d.next = 0.into();
            }
        }
    }
}
