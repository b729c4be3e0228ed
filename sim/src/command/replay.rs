//! The command that runs a failure again, with a waveform around it if the engine has any.

use super::{Options, Policy};
use crate::workload::Traffic;
use crate::{Engine, Failure, Window};
use std::path::Path;

const CYCLES_BEFORE: u64 = 300;
const CYCLES_AFTER: u64 = 200;

/// The options that decide how the run goes, and a waveform in place of its other outputs.
pub fn replay(program: &str, options: &Options, failure: &Failure) -> String {
    let mut words = vec![program.to_string(), "sim".into()];
    words.extend(options.workload.as_deref().map(plain_path));
    words.extend(options.direct.then(|| "--direct".into()));
    let mut add = |name: &str, value: Option<String>| {
        words.extend(value.into_iter().flat_map(|value| [format!("--{name}"), value]));
    };
    let unless_zero = |text: String| (text != "0").then_some(text);
    if let Some(Traffic { pattern, ops, size, load, cycles }) = options.traffic {
        add("traffic", Some(pattern.to_string()));
        add("ops", Some(ops.to_string()));
        add("size", Some(size.to_string()));
        add("load", Some(load.to_string()));
        add("cycles", Some(cycles.to_string()));
    }
    add("nodes", options.nodes.map(|nodes| nodes.to_string()));
    add("leaves", options.tiers.map(|tiers| tiers.leaves.to_string()));
    add("spines", options.tiers.map(|tiers| tiers.spines.to_string()));
    add("threshold", options.tiers.and_then(|tiers| unless_zero(tiers.threshold.to_string())));
    add("engine", (options.engine != Engine::Rtl).then(|| options.engine.to_string()));
    add("config", options.config.as_ref().map(|name| plain_path(Path::new(name))));
    add("seed", Some(options.seed.to_string()));
    add("memory", options.memory.map(|bytes| bytes.0.to_string()));
    for region in &options.regions {
        add("region", Some(region.to_string()));
    }
    for group in &options.groups {
        add("group", Some(group.to_string()));
    }
    add("patience", options.patience.map(|cycles| cycles.to_string()));
    add("link-delay", unless_zero(options.link_delay.to_string()));
    add("planes", options.planes.map(|planes| planes.to_string()));
    add("skew", unless_zero(options.skew.to_string()));
    add("ppm", options.ppm.map(|ppm| ppm.to_string()));
    add("frame-share", unless_zero(options.frame_share.to_string()));
    add("policy", (options.policy != Policy::Fcfs).then(|| options.policy.to_string()));
    add("eager", options.eager.map(|is_on| if is_on { "on" } else { "off" }.into()));
    add("consume-delay", unless_zero(options.consume_delay.to_string()));
    add("memory-latency", options.memory_latency.map(|cycles| cycles.to_string()));
    add("memory-stall", unless_zero(options.memory_stall.to_string()));
    add("user-stall", unless_zero(options.user_stall.to_string()));
    for (name, value) in options.faults.arguments() {
        add(name, Some(value));
    }
    for (node, path) in options.captures() {
        add("frames", Some(format!("{node}={}", path.display())));
    }
    add("frame-load", options.frame_load.map(|share| share.to_string()));
    if options.engine == Engine::Model {
        return shell_line(&words);
    }
    let before = CYCLES_BEFORE + 4 * (options.link_delay + 3 * options.skew);
    let (from, to) = (failure.focus.saturating_sub(before), failure.focus + CYCLES_AFTER);
    add("vcd", Some("failure.vcd".into()));
    add("vcd-window", Some(Window { from, to: to.min(failure.cycle) }.to_string()));
    words.extend((options.engine == Engine::Rtl).then(|| "--vcd-inside".into()));
    shell_line(&words)
}

/// A path that no command takes for an option.
pub fn plain_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into() }
}

/// Words that a POSIX shell passes on as they are.
pub fn shell_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).expect("an argument holds no NUL")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_keeps_the_run_and_passes_names_to_a_shell_as_text() {
        let options = Options {
            workload: Some("-my $(work) 'load'.csv".into()),
            frames: vec!["1=a;b.pcap".into()],
            link_delay: 5,
            log: Some("log.csv".into()),
            ..Options::default()
        };
        let (operation, expected, actual) = Default::default();
        let failure = Failure { cycle: 5000, operation, expected, actual, focus: 1000 };
        let words = shlex::split(&replay("edm", &options, &failure)).unwrap();
        let expected = "edm|sim|./-my $(work) 'load'.csv|--seed|0|--link-delay|5|--frames|1=a;b.pcap|\
                        --vcd|failure.vcd|--vcd-window|680..1200|--vcd-inside";
        assert_eq!(words.join("|"), expected);
    }

    #[test]
    fn a_replay_keeps_cuts_and_stalls() {
        let cuts = ["1@5", "node2@5..9", "node2/1@7"];
        let mut options = Options::default();
        options.faults.cuts = cuts.map(|cut| cut.parse().unwrap()).into();
        options.faults.stalls = vec!["node1/done@3..8".parse().unwrap()];
        let (operation, expected, actual) = Default::default();
        let failure = Failure { cycle: 0, operation, expected, actual, focus: 0 };
        let line = shlex::split(&replay("edm", &options, &failure)).unwrap().join(" ");
        let faults = "--cut 1@5 --cut node2@5..9 --cut node2/1@7 --stall node1/done@3..8";
        assert!(line.contains(faults), "{line}");
    }
}
