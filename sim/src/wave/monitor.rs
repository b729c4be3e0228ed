//! A passive monitor that names the blocks on a cable. It judges none of them.

use crate::block::{Block, DATA_HEADER};
use edm_hdl::prelude::Pack;
use edm_hdl::wire::{
    AckArgument, GrantArgument, HIGH_O_CODE_AT, Kind, LOW_O_CODE_AT, MEMORY_O_CODE, Opcode,
    PROBE_CHECK_MASK, SHORT_POLYNOMIAL, SHORT_SEED, Short, ShortBlock, Start,
};

const CONTROL_HEADER: u8 = 0b01;
const ALL_CONTROL: u8 = 0x1E;
const ORDERED_SET: u8 = 0x4B;
const OTHER_ORDERED_SETS: [u8; 2] = [0x2D, 0x55];
const STARTS: [u8; 3] = [0x78, 0x33, 0x66];
const TERMINATES: [u8; 8] = [0x87, 0x99, 0xAA, 0xB4, 0xCC, 0xD2, 0xE1, 0xFF];

/// What a block is.
#[derive(Clone, Copy, Default)]
pub enum Seen {
    #[default]
    Idle,
    FrameStart,
    FrameData,
    FrameEnd,
    /// A greeting or a link fault.
    OrderedSet,
    Invalid,
    MessageStart(Start),
    MessageData,
    MessageEnd,
    Short(Short),
    LinkProbe(Short),
}

impl Seen {
    /// The kind of block.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::FrameStart => "start",
            Self::FrameData => "frame",
            Self::FrameEnd => "end",
            Self::OrderedSet => "ordered-set",
            Self::Invalid => "invalid",
            Self::MessageStart(_) => "MS",
            Self::MessageData => "MD",
            Self::MessageEnd => "MT",
            Self::LinkProbe(_) => "link-probe",
            Self::Short(short) => match short.kind {
                Kind::Notify => "N",
                Kind::Grant => "G",
                Kind::Ack => "ack",
                Kind::Digest => "digest",
                Kind::Credit => "credit",
                Kind::Start | Kind::End | Kind::Extended => "extended",
            },
        }
    }
}

/// Descrambles one direction of a cable, and follows its messages.
#[derive(Clone, Default)]
pub struct Monitor {
    previous: u64,
    /// The /MS/ of the message that is open, or that the last block ended.
    open: Option<Start>,
    pub seen: Seen,
    /// The last block's, descrambled.
    pub payload: u64,
}

impl Monitor {
    pub fn follow(&mut self, block: Block) {
        // 1 + x^39 + x^58, over this payload and the one before.
        let line = u128::from(block.payload) << 64 | u128::from(self.previous);
        let payload = ((line ^ line << 39 ^ line << 58) >> 64) as u64;
        (self.previous, self.payload) = (block.payload, payload);
        if matches!(self.seen, Seen::MessageEnd) {
            self.open = None;
        }
        self.seen = match block.header {
            DATA_HEADER if self.open.is_some() => Seen::MessageData,
            DATA_HEADER => Seen::FrameData,
            CONTROL_HEADER => control(payload),
            _ => Seen::Invalid,
        };
        if let Seen::MessageStart(start) = self.seen {
            self.open = Some(start);
        }
    }

    /// The memory message that the last block belongs to.
    pub fn message(&self) -> Option<String> {
        match (self.seen, self.open) {
            (Seen::Short(Short { kind: Kind::Credit, .. }), _) => None,
            (Seen::Short(short @ Short { kind: Kind::Ack, .. }), _) => {
                let status = AckArgument::unpack(short.argument.pack()).status;
                Some(format!("{status:?},node{},tag{}", short.node.get(), short.tag.get()))
            }
            (Seen::Short(short), _) => Some(format!("{:?},tag{}", short.kind, short.tag.get())),
            (_, Some(Start { opcode: Opcode::Reduce, node, chunk, .. })) => {
                Some(format!("reduce,group{},chunk{}", node.get(), chunk.get()))
            }
            (_, Some(Start { opcode, node, tag, .. })) => {
                Some(format!("{opcode:?},node{},tag{}", node.get(), tag.get()))
            }
            _ => None,
        }
        .map(|text| text.to_lowercase())
    }

    /// The grant that the last block from a switch is: a /G/, or a read request passed on.
    pub fn grant(&self) -> Option<String> {
        let (what, tag, chunk) = match self.seen {
            Seen::Short(short) if short.kind == Kind::Grant => {
                ("write", short.tag, GrantArgument::unpack(short.argument.pack()).chunk)
            }
            Seen::MessageStart(start) if start.opcode == Opcode::Read => {
                ("response", start.tag, start.chunk)
            }
            _ => return None,
        };
        Some(format!("{what},tag{},chunk{}", tag.get(), chunk.get()))
    }
}

/// The CRC of the bits between a control block's type and its check of `width` bits, but the O code.
pub fn link_check(payload: u64, width: usize, seed: usize, polynomial: usize) -> u64 {
    let covered = (8..LOW_O_CODE_AT).chain(HIGH_O_CODE_AT..64 - width);
    covered.fold(seed as u64, |state, bit| {
        (state >> 1) ^ if (state ^ payload >> bit) & 1 == 1 { polynomial as u64 } else { 0 }
    })
}

fn control(payload: u64) -> Seen {
    let start = Start::unpack(payload.into());
    match payload as u8 {
        ORDERED_SET if start.o_code.get() == MEMORY_O_CODE as u64 => match start.kind {
            Kind::Start => Seen::MessageStart(start),
            Kind::End => Seen::MessageEnd,
            _ => {
                let ShortBlock { low, high, check, .. } = ShortBlock::unpack(payload.into());
                let short = Short::unpack(low.pack() | high.pack() << 24);
                let is_probe = short.kind == Kind::Extended
                    && (check ^ PROBE_CHECK_MASK).get()
                        == link_check(payload, 16, SHORT_SEED, SHORT_POLYNOMIAL);
                if is_probe { Seen::LinkProbe(short) } else { Seen::Short(short) }
            }
        },
        ALL_CONTROL if payload >> 8 == 0 => Seen::Idle,
        kind if kind == ORDERED_SET || OTHER_ORDERED_SETS.contains(&kind) => Seen::OrderedSet,
        kind if STARTS.contains(&kind) => Seen::FrameStart,
        kind if TERMINATES.contains(&kind) => Seen::FrameEnd,
        _ => Seen::Invalid,
    }
}
