//! The native initiator ports, beside a client of them.

use super::Arbiter;
use crate::node::{
    CommandPort, CommandSide, CompletionPort, CompletionSide, FetchPort, FetchSide, ReadDataPort,
    ReadDataSide,
};
use crate::prelude::*;
use crate::wire::Status;

/// Shows the user the low tags of a node, as if it had no others. The rest are those of a client, the
/// subordinate port or the command queue, which watches the node's read data and completions itself.
///
/// Latency: none. Back-pressure: the two share one queue of commands, one of fetches and one of
/// completions, so a user who stalls those holds up the client too. A command with a high tag is `denied`.
#[derive(Default, LogicBlock, Settle)]
pub struct Sharing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub cmd: CommandPort,
    pub fetch: FetchPort,
    pub rdata: ReadDataPort,
    pub done: CompletionPort,
    pub client_cmd: CommandPort,
    /// `client_cmd` may have a command in the next cycle. Otherwise one takes a cycle longer.
    pub expects_client: Signal<In, bool>,
    pub client_fetch: FetchPort,
    pub node_cmd: CommandSide,
    pub node_fetch: FetchSide,
    pub node_rdata: ReadDataSide,
    pub node_done: CompletionSide,
    arbiter: Arbiter,
    /// Fetches that have no answer yet, and whether they went to the user.
    unanswered: Reg<Word<7>>,
    asked_user: Reg<bool>,
    /// A refused command waits for its completion, and that has the port.
    refusing: Reg<bool>,
    refusal_shown: Reg<bool>,
    refused_tag: Reg<Word<6>>,
    tags: Param<Word<6>>,
    is_allowed: Signal<Local, bool>,
    asks_user: Signal<Local, bool>,
    may_ask: Signal<Local, bool>,
    is_users: Signal<Local, bool>,
}

pins!(Sharing: clock, reset, cmd, fetch, rdata, done, client_cmd, expects_client, client_fetch, node_cmd,
    node_fetch, node_rdata, node_done);

impl Sharing {
    /// The user has so many `tags`.
    pub fn new(tags: usize) -> Self {
        Self { tags: Param::new(tags), ..Self::default() }
    }
}

impl Logic for Sharing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unanswered, asked_user, refusing, refusal_shown, refused_tag);
        clock!(self, clock, arbiter);
        self.is_allowed.next = self.cmd.tag.val() < self.tags.val();
        CommandPort::link(&mut self.cmd, &mut self.arbiter.first);
        CommandPort::link(&mut self.client_cmd, &mut self.arbiter.second);
        self.arbiter.expects_second.next = self.expects_client.val();
        CommandSide::link(&mut self.node_cmd, &mut self.arbiter.out);
        self.arbiter.first.valid.next = self.cmd.valid.val() && self.is_allowed.val();
        if self.cmd.valid.val() && !self.is_allowed.val() {
            self.cmd.ready.next = !self.refusing.q.val() && !self.reset.val();
            if !self.refusing.q.val() {
                self.refusing.d.next = true;
                self.refused_tag.d.next = self.cmd.tag.val();
            }
        }

        // Answers must come in order, so one side is asked only once the other owes nothing.
        self.asks_user.next = self.node_fetch.tag.val() < self.tags.val();
        self.may_ask.next =
            self.asks_user.val() == self.asked_user.q.val() || !self.unanswered.q.val().any();
        self.fetch.valid.next =
            self.node_fetch.valid.val() && self.may_ask.val() && self.asks_user.val();
        self.client_fetch.valid.next =
            self.node_fetch.valid.val() && self.may_ask.val() && !self.asks_user.val();
        self.fetch.tag.next = self.node_fetch.tag.val();
        self.fetch.offset.next = self.node_fetch.offset.val();
        self.client_fetch.tag.next = self.node_fetch.tag.val();
        self.client_fetch.offset.next = self.node_fetch.offset.val();
        self.node_fetch.ready.next = (self.fetch.valid.val() && self.fetch.ready.val())
            || (self.client_fetch.valid.val() && self.client_fetch.ready.val());
        self.fetch.data_ready.next = self.node_fetch.data_ready.val() && self.asked_user.q.val();
        self.client_fetch.data_ready.next =
            self.node_fetch.data_ready.val() && !self.asked_user.q.val();
        self.node_fetch.data_valid.next = self.client_fetch.data_valid.val();
        self.node_fetch.data.next = self.client_fetch.data.val();
        if self.asked_user.q.val() {
            self.node_fetch.data_valid.next = self.fetch.data_valid.val();
            self.node_fetch.data.next = self.fetch.data.val();
        }
        self.unanswered.d.next = self.unanswered.q.val() + self.node_fetch.ready.val()
            - (self.node_fetch.data_valid.val() && self.node_fetch.data_ready.val());
        if !self.unanswered.q.val().any() {
            self.asked_user.d.next = self.asks_user.val();
        }

        self.rdata.valid.next =
            self.node_rdata.valid.val() && self.node_rdata.tag.val() < self.tags.val();
        self.rdata.tag.next = self.node_rdata.tag.val();
        self.rdata.offset.next = self.node_rdata.offset.val();
        self.rdata.strobe.next = self.node_rdata.strobe.val();
        self.rdata.data.next = self.node_rdata.data.val();

        self.is_users.next = self.node_done.tag.val() < self.tags.val();
        self.node_done.ready.next =
            !self.is_users.val() || (self.done.ready.val() && !self.refusal_shown.q.val());
        self.done.valid.next = self.node_done.valid.val() && self.is_users.val();
        self.done.tag.next = self.node_done.tag.val();
        self.done.status.next = self.node_done.status.val();
        if self.refusal_shown.q.val() {
            self.done.valid.next = true;
            self.done.tag.next = self.refused_tag.q.val();
            self.done.status.next = Status::Denied;
            if self.done.ready.val() {
                self.refusing.d.next = false;
                self.refusal_shown.d.next = false;
            }
        } else if !self.node_done.valid.val() || self.node_done.ready.val() {
            self.refusal_shown.d.next = self.refusing.q.val();
        }

        if self.reset.val() {
            self.unanswered.d.next = 0.into();
            self.refusing.d.next = false;
            self.refusal_shown.d.next = false;
        }
    }
}
