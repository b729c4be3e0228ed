//! What the reducer tells one member of one group.

use super::group_round::GroupCount;
use super::port_round::PortCount;
use crate::Config;
use crate::prelude::*;
use crate::wire::{CUT_OFF, GroupCredit, ROUND_HIGH_AT, Remark, RoundCredit, Standing, Welcome};

layout! {
    /// Reasons for a credit.
    pub struct Occasions {
        /// The member asks for its count; greets; is to send again; has news.
        resume: bool,
        welcome: bool,
        again: bool,
        count: bool,
    }
}

/// Remembers why a member is owed a credit, and makes that from the latest state.
///
/// Latency: 1 cycle. Back-pressure: one credit answers all that has happened while it waited.
#[derive(Default, LogicBlock, Settle)]
pub struct MemberCredits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub occasions: Signal<In, Occasions>,
    /// Its group, serial, counts and standing.
    pub state: Signal<In, GroupCredit>,
    pub is_cut_off: Signal<In, bool>,
    pub count: Signal<In, PortCount>,
    pub group_count: Signal<In, GroupCount>,
    pub credit: Source<GroupCredit>,
    due: Reg<Occasions>,
    window: Param<Word<5>>,
    welcome: Signal<Local, Welcome>,
    number: Signal<Local, Word<20>>,
    numbered: Signal<Local, RoundCredit>,
}

impl MemberCredits {
    pub fn new(config: &Config) -> Self {
        Self { window: Param::new(config.group_window), ..Self::default() }
    }
}

impl Logic for MemberCredits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, due);
        self.welcome.next = 0.into();
        self.welcome.next.window = self.window.val();
        self.welcome.next.is_trusted = self.group_count.val().is_trusted;
        self.welcome.next.knows_narrow = true;

        self.numbered.next = 0.into();
        self.numbered.next.group = self.state.val().group;
        self.numbered.next.serial = self.state.val().serial;
        self.numbered.next.standing = Standing::Renumber;
        self.number.next = self.count.val().round;
        if self.due.q.val().resume {
            self.numbered.next.standing = Standing::Resume;
            self.numbered.next.serial = bits::<3>(self.group_count.val().has_waited);
            if self.count.val().has_missed {
                self.numbered.next.serial = 0.into();
                self.number.next = 0.into();
            }
        }
        self.numbered.next.round_low = self.number.val().get_bits::<9>(0);
        self.numbered.next.round_high = self.number.val().get_bits::<11>(ROUND_HIGH_AT);

        self.credit.valid.next = bits::<4>(self.due.q.val()).any();
        self.credit.data.next = self.state.val();
        self.credit.data.next.remark = Remark::Count;
        if self.state.val().standing == Standing::Broken {
            self.credit.data.next.count = 0.into();
            if self.is_cut_off.val() {
                self.credit.data.next.count = CUT_OFF.into();
            }
        }
        if self.due.q.val().welcome {
            self.credit.data.next.standing = Standing::Broken;
            self.credit.data.next.remark = Remark::Hello;
            self.credit.data.next.limit = self.welcome.val().into();
        } else if self.due.q.val().resume || self.state.val().standing == Standing::Renumber {
            self.credit.data.next = bits::<36>(self.numbered.val()).into();
        } else if self.due.q.val().again {
            self.credit.data.next.remark = Remark::Again;
        }

        self.due.d.next = (bits::<4>(self.due.q.val()) | bits::<4>(self.occasions.val())).into();
        if self.credit.ready.val() {
            self.due.d.next = self.occasions.val();
        }
        if self.reset.val() {
            self.due.d.next = 0.into();
        }
    }
}
