//! Memory messages, from their blocks. Their fields are whatever `edm_hdl::wire` declares.

use super::record::{Form, Record, words};
use crate::wave::link_check;
use crate::workload::Float;
use edm_hdl::Format;
use edm_hdl::prelude::{Pack, Synth, Word};
use edm_hdl::wire::*;
use heck::ToKebabCase;

/// Ids that a node can have.
const IDS: usize = 1 << 10;
/// After this many messages that fit no id, only the ids of the largest RTL switch are tried.
const MOST_SEARCHES: usize = 32;
const FEW_IDS: usize = 32;
/// The codes that an acknowledgement has beside the statuses.
pub const ACK_CODES: [(usize, &str); 3] = [
    (NO_SESSION, "no-session"),
    (READ_BACK_FAILED, "read-back-failed"),
    (PLACED_IN_TURN, "placed-in-turn"),
];

/// The names of the narrow floats, in the order of their codes.
pub fn narrow_formats() -> impl Iterator<Item = &'static str> {
    Format::ALL[1..].iter().map(|format| Float(*format).name())
}

/// The record of a link probe. Only its check tells it from a notice, so that holds.
pub fn link_probe(block: usize, payload: u64, probe: Short) -> Record {
    let is_status = StatusProbe::unpack(probe.pack()).is_status;
    let (kind, layout) = match is_status {
        true => ("link-status", StatusProbe::descriptor()),
        false => ("link-settings", SettingsProbe::descriptor()),
    };
    let mut record =
        Record { kind: kind.into(), ..Record::new(block, Form::LinkProbe, &[payload]) };
    record.layout(&layout, probe.pack(), &["is_status"]);
    record.judge("crc16", true);
    record
}

/// The record of a one-block message. An argument with no known layout is shown as a number.
/// Version 1 of the wire has a plain acknowledgement, for fabrics without recovery, and notices in the place of management.
pub fn short(block: usize, payload: u64, short: Short, version: usize, recovery: bool) -> Record {
    let is_plain = version == 1 && !recovery;
    let ack = if is_plain { AckArgument::descriptor() } else { ReceiptArgument::descriptor() };
    let layouts = [
        (Kind::Notify, NotifyArgument::descriptor()),
        (Kind::Grant, GrantArgument::descriptor()),
        (Kind::Ack, ack),
        (Kind::Digest, DigestArgument::descriptor()),
        (Kind::Credit, CreditArgument::descriptor()),
        (Kind::Extended, Notice::descriptor()),
    ];
    let name = if short.kind == Kind::Extended { "Notice" } else { &format!("{:?}", short.kind) };
    let mut record =
        Record { kind: name.to_kebab_case(), ..Record::new(block, Form::Short, &[payload]) };
    (record.raw.version, record.raw.has_plain_ack) = (version, is_plain);
    let lane = LaneCredit::unpack(short.pack());
    let is_lane = short.kind == Kind::Credit && lane.is_lane;
    let credit = RoundCredit::unpack(short.pack());
    let has_round = matches!(credit.standing, Standing::Resume | Standing::Renumber);
    match layouts.iter().find(|(kind, _)| *kind == short.kind) {
        _ if short.kind == Kind::Extended
            && version > 1
            && !ManagementBlock::unpack(short.pack()).is_notice =>
        {
            record.kind = "management".into();
            record.layout(&ManagementBlock::descriptor(), short.pack(), &["is_notice"]);
        }
        _ if is_lane && lane.lane == REDUCTION_LANE && has_round => {
            record.kind = "group-credit".into();
            let skipped = ["is_lane", "lane", "round_low", "round_high"];
            record.layout(&RoundCredit::descriptor(), short.pack(), &skipped);
            let round = credit.round_high.index() << ROUND_HIGH_AT | credit.round_low.index();
            record.number("round", round);
        }
        _ if is_lane && lane.lane == REDUCTION_LANE => {
            record.kind = "group-credit".into();
            record.layout(&GroupCredit::descriptor(), short.pack(), &["is_lane", "lane"]);
        }
        _ if is_lane => {
            record.kind = "lane-credit".into();
            record.layout(&LaneCredit::descriptor(), short.pack(), &["is_lane"]);
        }
        Some((_, layout)) => {
            record.layout(&Short::descriptor(), short.pack(), &["argument"]);
            record.layout(layout, short.argument.pack(), &[]);
        }
        None => record.layout(&Short::descriptor(), short.pack(), &[]),
    }
    let status = ReceiptArgument::unpack(short.argument.pack()).status;
    let code = ACK_CODES.into_iter().find(|(code, _)| *code == status as usize);
    if let Some((_, code)) = code.filter(|_| short.kind == Kind::Ack) {
        record.fields.retain(|(name, _)| name != "status");
        record.text("status", code);
    }
    let check = ShortBlock::unpack(payload.into()).check.get();
    record.judge("crc16", check == link_check(payload, 16, SHORT_SEED, SHORT_POLYNOMIAL));
    record
}

/// Which node's cable this is. The CRC-32 covers both ends' ids, and a message carries only the other's.
pub struct Cable {
    pub node: Option<usize>,
    searches: usize,
}

impl Cable {
    pub fn new(node: Option<usize>) -> Self {
        Self { node, searches: 0 }
    }

    /// The source and destination with which `holds`, given the id that the message carries.
    fn route(
        &mut self,
        far: usize,
        holds: impl Fn(usize, usize) -> bool,
    ) -> Option<(usize, usize)> {
        let ids = match self.node {
            Some(node) => node..node + 1,
            None if self.searches < MOST_SEARCHES => 0..IDS,
            None => 0..FEW_IDS,
        };
        self.searches += 1;
        let mut routes = ids.flat_map(|own| [(own, (own, far)), (own, (far, own))]);
        let (own, route) = routes.find(|(_, (from, to))| holds(*from, *to))?;
        self.node = Some(own);
        Some(route)
    }
}

/// A message of several blocks.
pub struct Message {
    pub record: Record,
    start: Start,
    words: Vec<u64>,
}

impl Message {
    pub fn new(block: usize, start: Start) -> Self {
        let mut record = Record::new(block, Form::Message, &[start.pack() as u64]);
        record.kind = format!("{:?}", start.opcode).to_kebab_case();
        if start.opcode == Opcode::Write && start.chunk.all() {
            record.layout(&Start::descriptor(), start.pack(), &["opcode", "ticket", "chunk"]);
            record.text("grant", "none".to_string());
        } else if start.opcode == Opcode::Reduce {
            record.number("group", start.node.index());
            record.number("serial", start.tag.index());
            record.layout(&Start::descriptor(), start.pack(), &["opcode", "node", "tag", "ticket"]);
        } else {
            record.layout(&Start::descriptor(), start.pack(), &["opcode"]);
        }
        let check = link_check(start.pack() as u64, 8, START_SEED, START_POLYNOMIAL);
        record.judge("crc8", start.check.get() == check);
        Self { record, start, words: vec![] }
    }

    /// Whether its /MS/ announced more data blocks than have come.
    pub fn wants_data(&self) -> bool {
        self.words.len() < self.start.blocks.index()
    }

    pub fn add(&mut self, block: usize, word: u64) {
        self.record.last_block = block;
        self.words.push(word);
    }

    /// Its record, without its /MT/. The words of an unknown opcode are all shown as data.
    pub fn broken(mut self) -> Record {
        use Opcode::*;
        let has_terms = self.start.opcode == Reduce && self.start.ticket != RESULT_TICKET;
        let has_header = has_terms
            || matches!(self.start.opcode, Read | Write | WriteReflect | Reflect | Atomic);
        let layout = if has_terms { Terms::descriptor() } else { Header::descriptor() };
        let (header, data) = self.words.split_at(self.words.len().min(has_header.into()));
        for word in header {
            let terms = Terms::unpack((*word).into());
            let is_narrow = has_terms && terms.element == Element::Narrow;
            if let Some(format) = narrow_formats().nth(terms.root.index()).filter(|_| is_narrow) {
                self.record.layout(&layout, (*word).into(), &["extent", "reserved", "root"]);
                self.record.text("format", format);
            } else {
                self.record.layout(&layout, (*word).into(), &["extent", "reserved"]);
            }
            self.record.number("length", Header::unpack((*word).into()).extent.index() + 1);
            let stamp = terms.reserved;
            if has_terms && stamp.any() {
                self.record.layout(&Stamp::descriptor(), stamp.pack(), &[]);
            }
        }
        self.record.set_data(&words(data));
        self.record.raw.bytes.extend(words(&self.words));
        self.record
    }

    pub fn finish(self, block: usize, end: End, cable: &mut Cable) -> Record {
        let sent = (end.crc_high.get() << 4 | end.crc_low.get()) as u32;
        let route =
            cable.route(self.start.node.index(), |from, to| self.crc(end, from, to) == sent);
        let (is_short, is_atomic) = (self.wants_data(), self.start.opcode == Opcode::Atomic);
        let is_reduction = self.start.opcode == Opcode::Reduce;
        let is_eager = self.start.opcode == Opcode::Write && self.start.chunk.all();
        let mut record = self.broken();
        record.raw.bytes.extend(words(&[end.pack() as u64]));
        (record.last_block, record.raw.has_end, record.raw.route) = (block, true, route);
        if is_eager && end.outcome as usize == EAGER_REFLECT {
            record.kind = format!("{:?}", Opcode::WriteReflect).to_kebab_case();
        }
        if is_atomic {
            record.text(
                "atomic",
                format!("{:?}", Atomic::unpack(end.outcome.pack())).to_kebab_case(),
            );
        }
        if !is_reduction {
            record.layout(
                &End::descriptor(),
                end.pack(),
                if is_atomic || is_eager && end.outcome != Outcome::Ok {
                    &["outcome"]
                } else {
                    &[]
                },
            );
        }
        if let Some((from, to)) = route {
            record.text("route", format!("{from}>{to}"));
        }
        record.judge("crc32", route.is_some());
        if is_short {
            record.note("TOO FEW BLOCKS", true);
        }
        record
    }

    fn crc(&self, end: End, source: usize, destination: usize) -> u32 {
        let (block_type, o_code, node) = (source.into(), (source >> 8).into(), destination.into());
        let mut start = Start { block_type, o_code, node, check: Word::new(0), ..self.start };
        if start.opcode == Opcode::Read {
            (start.ticket, start.chunk) = Default::default();
        }
        let (block_type, o_code, crc_low, crc_high) = Default::default();
        let end = End { block_type, o_code, crc_low, crc_high, ..end };
        let mut hasher = crc32fast::Hasher::new();
        for word in [start.pack() as u64].iter().chain(&self.words).chain(&[end.pack() as u64]) {
            hasher.update(&word.to_le_bytes());
        }
        // Ethernet's CRC ends with an inversion, and a message's doesn't.
        !hasher.finalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_of_management_is_a_notice_on_version_1_of_the_wire() {
        let (half, serial) = (0xF00D.into(), 5.into());
        let request = ManagementBlock {
            kind: Kind::Extended,
            half,
            serial,
            is_write: true,
            ..Default::default()
        };
        let listed =
            |version| short(0, 0, Short::unpack(request.pack()), version, true).to_string();
        let (now, before) = (listed(GREETING_VERSION), listed(1));
        assert!(
            ["management", "is_write=1", "serial=5"].iter().all(|it| now.contains(it)),
            "{now}"
        );
        assert!(before.contains("notice"), "{before}");
    }
}
