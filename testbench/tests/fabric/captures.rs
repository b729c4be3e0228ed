//! Capture files.

use edm_sim::capture::{load, parse};
use edm_testbench::frames::{BROADCAST, PREAMBLE, address, frame, sealed};
use edm_testbench::{seeded, shared};
use rand::Rng;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A pcap file with a snap length of 64, and a frame of so many bytes captured and sent.
fn pcap(link_type: u32, captured: u32, original: u32) -> Vec<u8> {
    let header = [0xA1B2_C3D4, 0x0004_0002, 0, 0, 64, link_type];
    [words(&header), words(&[0, 0, captured, original]), vec![7; captured as usize]].concat()
}

/// A pcapng file with one interface, and a 16 B frame that names `interface`.
fn pcapng(interface: u32) -> Vec<u8> {
    let section = [0x0A0D_0D0A, 28, 0x1A2B_3C4D, 1, u32::MAX, u32::MAX, 28];
    let packet = [6, 48, interface, 0, 0, 16, 16, 1, 2, 3, 4, 48];
    [words(&section), words(&[1, 20, 1, 0, 20]), words(&packet)].concat()
}

const ETHERNET: u16 = 1;
const IF_FCSLEN: u16 = 13;
const EPB_FLAGS: u16 = 2;

/// A section of a pcapng file, in either byte order.
struct Section {
    is_big_endian: bool,
    bytes: Vec<u8>,
}

impl Section {
    fn new(is_big_endian: bool) -> Self {
        let empty = Self { is_big_endian, bytes: vec![] };
        let body = [empty.words(&[0x1A2B_3C4D]), empty.halves([1, 0]), vec![0xFF; 8]];
        empty.block(0x0A0D_0D0A, &body.concat())
    }

    fn words(&self, words: &[u32]) -> Vec<u8> {
        let order = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        words.iter().copied().flat_map(order).collect()
    }

    fn halves(&self, halves: [u16; 2]) -> Vec<u8> {
        halves.map(if self.is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).concat()
    }

    fn options(&self, options: &[(u16, &[u8])]) -> Vec<u8> {
        let option = |(code, value): &(u16, &[u8])| {
            [self.halves([*code, value.len() as u16]), padded(value)].concat()
        };
        options.iter().flat_map(option).collect()
    }

    fn block(mut self, kind: u32, body: &[u8]) -> Self {
        let length = padded(body).len() as u32 + 12;
        self.bytes
            .extend([self.words(&[kind, length]), padded(body), self.words(&[length])].concat());
        self
    }

    fn interface(self, link: u16, options: &[(u16, &[u8])]) -> Self {
        let body = [self.halves([link, 0]), self.words(&[0]), self.options(options)];
        self.block(1, &body.concat())
    }

    /// An enhanced packet block with so many of the bytes, whose flags declare an FCS of `fcs` B.
    fn packet(self, interface: u32, bytes: &[u8], captured: usize, fcs: u32) -> Self {
        let fields = self.words(&[interface, 0, 0, captured as u32, bytes.len() as u32]);
        let options =
            self.options(&[(1, b"d\xe9j\xe0"), (EPB_FLAGS, &self.words(&[fcs << 5 | 1]))]);
        self.block(6, &[fields, padded(&bytes[..captured]), options].concat())
    }
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[0; 3][..bytes.len().wrapping_neg() % 4]].concat()
}

/// A frame of 61 B, and the same with its FCS.
fn plain_and_checked() -> (Vec<u8>, Vec<u8>) {
    let plain = frame(BROADCAST, address(0), 61);
    let checked = sealed(&plain)[PREAMBLE.len()..].into();
    (plain, checked)
}

#[test]
fn captures_with_an_fcs_or_with_odd_options_give_the_frames_that_tshark_shows() {
    for (name, lengths) in [
        ("fcs-in-header.pcap", [60, 1518]),
        ("fcs-in-interface.pcapng", [60, 1518]),
        ("no-end-of-options.pcapng", [60, 101]),
        ("latin-1-text.pcapng", [60, 101]),
        ("time-zone.pcapng", [60, 101]),
    ] {
        let path = format!("{}/samples/captures/{name}", env!("CARGO_MANIFEST_DIR"));
        let capture = load(path.as_ref()).unwrap();
        assert_eq!(capture.frames.iter().map(Vec::len).collect::<Vec<_>>(), lengths, "{name}");
        assert_eq!(capture.warnings, [""; 0], "{name}");
    }
}

#[test]
fn each_section_interface_and_packet_declares_its_own_fcs() {
    let (plain, checked) = plain_and_checked();
    let section = |is_big_endian| {
        let section = Section::new(is_big_endian);
        let simple = [section.words(&[65]), checked.clone()].concat();
        let obsolete = [section.halves([1, 9]), section.words(&[0, 0, 65, 65]), checked.clone()];
        (section.interface(ETHERNET, &[(IF_FCSLEN, &[4])]))
            .interface(ETHERNET, &[(IF_FCSLEN, &[32])])
            .interface(ETHERNET, &[(IF_FCSLEN, &[0])])
            .packet(0, &checked, 65, 0)
            .packet(1, &checked, 65, 0)
            .packet(2, &plain, 61, 0)
            .packet(2, &checked, 65, 4)
            .block(3, &simple)
            .block(2, &obsolete.concat())
    };
    let bare = Section::new(true).interface(ETHERNET, &[]).packet(0, &plain, 61, 0);
    let capture =
        parse("c", &[section(false), section(true), bare].map(|it| it.bytes).concat()).unwrap();
    assert_eq!((capture.frames, capture.warnings), (vec![plain.clone(); 13], vec![]));

    // The top bits of a pcap header's link type count only with the bit that says so.
    let big = Section { is_big_endian: true, bytes: vec![] };
    for (link_type, bytes) in
        [(0x2400_0001, &checked), (0x0400_0001, &plain), (0x2000_0001, &plain)]
    {
        let length = bytes.len() as u32;
        let fields = [0xA1B2_C3D4, 0x0002_0004, 0, 0, 0, link_type, 0, 0, length, length];
        let capture = parse("c", &[&big.words(&fields), &bytes[..]].concat()).unwrap();
        assert_eq!(capture.frames, [&plain[..]], "{link_type:#x}");
    }
}

#[test]
fn a_snap_length_takes_the_fcs_first_and_a_wrong_fcs_is_not_made_good() {
    let (plain, checked) = plain_and_checked();
    let interface = || Section::new(false).interface(ETHERNET, &[(IF_FCSLEN, &[4])]);
    for (captured, kept) in [(63, 61), (61, 61), (60, 60), (20, 20)] {
        let capture = parse("c", &interface().packet(0, &checked, captured, 0).bytes).unwrap();
        assert_eq!(capture.frames, [&plain[..kept]]);
        assert_eq!(capture.warnings.concat().contains("cut short"), kept < 61, "{captured} B");
    }
    let mut damaged = checked.clone();
    damaged[30] ^= 1;
    let packets = [&checked, &damaged, &checked].into_iter();
    let file = packets.fold(interface(), |file, bytes| file.packet(0, bytes, 65, 0));
    let capture = parse("c", &file.bytes).unwrap();
    assert_eq!((capture.frames, capture.numbers), (vec![plain; 2], vec![1, 3]));
    assert_eq!(
        capture.warnings,
        ["c: 1 frame with a wrong FCS, and skipped; the first is frame 2"]
    );
}

#[test]
fn an_fcs_that_is_not_declared_is_kept_and_warned_of() {
    let (_, checked) = plain_and_checked();
    let file = Section::new(false).interface(ETHERNET, &[]).packet(0, &checked, 65, 0);
    let capture = parse("c", &file.bytes).unwrap();
    assert_eq!(capture.frames, [checked]);
    assert!(capture.warnings[0].contains("1 frame with an FCS that the file doesn't declare"));
}

#[test]
fn no_option_or_block_that_is_not_used_is_a_reason_to_refuse() {
    let (plain, _) = plain_and_checked();
    for (is_big_endian, code) in
        [false, true].into_iter().flat_map(|it| (0..20).map(move |code| (it, code)))
    {
        for length in (0..10).filter(|_| code != IF_FCSLEN) {
            let options = [(code, &[0xFF; 10][..length])];
            let section = Section::new(is_big_endian).interface(ETHERNET, &options);
            // Name resolution, statistics and secrets, each too short for its fields.
            let file =
                section.block(4, &[9; 4]).block(5, &[]).block(10, &[]).packet(0, &plain, 61, 0);
            assert_eq!(parse("c", &file.bytes).unwrap().frames, [&plain[..]], "option {code}");
        }
    }
}

#[test]
#[cfg_attr(not(has_shared), ignore = "it needs the reference material beside the checkout")]
fn the_sample_captures_give_their_listed_results() {
    let whole = &[314, 342, 314, 342][..];
    let cases = [
        ("test001-le", Some(whole), None),
        ("test001-be", Some(whole), None),
        ("test010-le", Some(whole), None),
        ("test002-le", Some(&[][..]), Some("no frames")),
        ("test004-le", None, Some("cut short")),
        ("test006-le", None, Some("not Ethernet")),
        ("test100-le", None, Some("not Ethernet")),
    ];
    for (name, lengths, warning) in cases {
        let path = shared(&format!("captures/{name}.pcapng")).unwrap();
        let capture = load(&path).unwrap();
        let found: Vec<_> = capture.frames.iter().map(Vec::len).collect();
        assert!(lengths.map_or(!found.is_empty(), |lengths| found == lengths), "{name}: {found:?}");
        let warnings = capture.warnings.concat();
        assert!(
            warning.map_or(warnings.is_empty(), |w| warnings.contains(w)),
            "{name}: {warnings}"
        );
    }
}

#[test]
fn short_and_foreign_packets_are_warned_of() {
    let short = parse("c", &pcap(1, 64, 1500)).unwrap();
    assert_eq!(short.frames, [[7; 64]]);
    assert!(short.warnings[0].contains("cut short"));
    let foreign = parse("c", &pcap(101, 64, 64)).unwrap();
    assert!(foreign.frames.is_empty() && foreign.warnings[0].contains("not Ethernet"));
    assert_eq!(parse("c", &pcapng(0)).unwrap().frames, [words(&[1, 2, 3, 4])]);
}

#[test]
fn a_malformed_capture_is_refused_with_its_place_and_cause() {
    let cases = [
        (vec![], "at byte 0, after 0 packets: the file has no pcap or pcapng header"),
        (b"cycle,node,op,target,address,length,data".into(), "no pcap or pcapng header"),
        (vec![0x1F, 0x8B, 8], "compressed"),
        (pcap(1, 64, 64)[..60].into(), "at byte 24, after 0 packets: the file ends inside"),
        (pcap(1, 70_000, 70_000), "the frame has 70000 B"),
        (pcap(0x1400_0001, 64, 64), "an FCS of 2 B is declared, and Ethernet's has 4"),
        (pcap(0x2400_0001, 4, 4), "the frame has 0 B"),
        (
            [&pcapng(0)[..92], &[0; 4]].concat(),
            "at byte 48, after 0 packets: the record starts and",
        ),
        ([pcapng(0), vec![6, 0]].concat(), "at byte 96, after 1 packet: the file ends inside"),
        (pcapng(1), "at byte 48, after 0 packets: the packet's interface is not described"),
    ];
    for (bytes, cause) in cases {
        let error = parse("c.pcap", &bytes).unwrap_err().to_string();
        assert!(error.starts_with("c.pcap: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_corrupted_capture_is_read_or_refused_and_never_panics() {
    let sample = shared("captures/test100-le.pcapng").map(|path| std::fs::read(path).unwrap());
    let mut random = seeded(30);
    let checked = Section::new(true).interface(ETHERNET, &[(IF_FCSLEN, &[4])]);
    let checked = checked.packet(0, &plain_and_checked().1, 65, 4).block(2, &[0; 24]);
    for whole in [pcap(1, 64, 64), pcapng(0), checked.bytes].into_iter().chain(sample) {
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut bytes = whole.clone();
            for _ in 0..3 {
                bytes[random.gen_range(0..whole.len())] =
                    [0, 4, 0xFF, random.r#gen()][random.gen_range(0..4)];
            }
            refused += usize::from(parse("c", &bytes).is_err());
        }
        assert!((1..20_000).contains(&refused));
    }
}
