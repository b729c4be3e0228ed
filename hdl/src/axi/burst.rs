//! What the parts of the subordinate port know of a burst.

use super::Response;
use crate::prelude::*;
use crate::wire::Status;

constants! {
    /// Bytes in a page, as a power of two. No burst leaves its page, and windows are made of pages.
    pub(crate) PAGE_EXPONENT = 12;
    /// Words in a slot's buffer, as a power of two: the longest burst.
    pub(crate) SLOT_EXPONENT = 8;
}

layout! {
    /// Where a burst's page is.
    pub struct Route {
        page: Word<28>,
        node: Word<10>,
        key: Word<8>,
        reflect: bool,
    }

    /// The first and the last byte of its page that a burst can touch.
    pub struct Extent {
        first: Word<12>,
        last: Word<12>,
    }

    /// The addresses of the beats that are still to come.
    pub struct Walk {
        /// The low bits of this beat's address.
        position: Word<11>,
        /// Those of them that change from beat to beat.
        moving: Word<11>,
        /// The bytes in a beat, less one.
        lanes: Word<3>,
        /// The beats after this one.
        left: Word<8>,
    }
}

bus! {
    /// One address window.
    pub struct Window {
        enable: In = bool,
        base: In = Word<40>,
        /// The window's size, less one.
        mask: In = Word<40>,
        remote: In = Word<40>,
        node: In = Word<10>,
        key: In = Word<8>,
        reflect: In = bool,
    }
}

bus! {
    /// The node's completions, for a block that takes those of its own tags at once.
    pub struct Completions / CompletionsSide {
        valid: In = bool,
        tag: In = Word<6>,
        status: In = Status,
    }
}

bus! {
    /// Operations that have failed, each shown for one cycle.
    pub struct Failures / FailuresSide {
        valid: In = bool,
        status: In = Status,
        address: In = Word<40>,
    }
}

/// The step from one beat to the next, for every kind of burst. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Step {
    pub from: Signal<In, Walk>,
    pub to: Signal<Out, Walk>,
    following: Signal<Local, Word<11>>,
}

impl Logic for Step {
    #[hdl_gen]
    fn update(&mut self) {
        self.following.next = (self.from.val().position | bits::<11>(self.from.val().lanes)) + 1;
        self.to.next = self.from.val();
        self.to.next.left = self.from.val().left - 1;
        self.to.next.position = (self.following.val() & self.from.val().moving)
            | (self.from.val().position & !self.from.val().moving);
    }
}

/// A completion's status in AXI's terms. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Verdict {
    pub status: Signal<In, Status>,
    pub response: Signal<Out, Response>,
}

impl Logic for Verdict {
    #[hdl_gen]
    fn update(&mut self) {
        match self.status.val() {
            Status::Ok => self.response.next = Response::Okay,
            Status::Placed => self.response.next = Response::Okay,
            Status::Committed => self.response.next = Response::Okay,
            Status::Unreachable => self.response.next = Response::DecodeError,
            _ => self.response.next = Response::SubordinateError,
        }
    }
}
