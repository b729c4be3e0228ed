//! The files of the reference system and of the C library.

use crate::files;
use crate::input::{self, bad};
use anyhow::Result;
use edm_hdl::Config;
use edm_hdl::registers::Map;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const LARGEST_MIB: u64 = 1;

macro_rules! built_in {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../soc/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = built_in![
    "rtl/edm_soc.v",
    "rtl/edm_soc_bridge.v",
    "rtl/edm_soc_control.v",
    "rtl/edm_soc_delay.v",
    "rtl/edm_soc_ram.v",
    "lib/edm.c",
    "lib/edm.h",
    "lib/edm_platform.h",
    "lib/edm_registers.h",
    "lib/edm_short.h",
    "lib/shmem.h",
    "lib/shmem_atomic.c",
    "lib/shmem_barrier.c",
    "lib/shmem_collective.c",
    "lib/shmem_float.c",
    "lib/shmem_generic.h",
    "lib/shmem_heap.c",
    "lib/shmem_private.h",
    "lib/shmem_reflect.c",
    "lib/shmem_setup.c",
    "lib/shmem_short.h",
    "lib/shmem_transfer.c",
    "lib/shmem_typed.h",
    "lib/shmem_wait.c",
    "lib/shmemx.h",
    "runtime/edm_soc.h",
    "runtime/link.ld",
    "runtime/runtime.c",
    "programs/driver.c",
    "programs/latency.c",
    "programs/mailbox.c",
    "programs/ring.c",
    "programs/ycsb.c",
];

/// The folders of a user's copy that are read.
const OWN_FOLDERS: [&str; 3] = ["rtl", "lib", "runtime"];

/// Each file's path within the system's folder, and its text.
pub struct Sources(BTreeMap<String, String>);

impl Sources {
    /// The files that `edm` has, or those of a user's `copy`. The headers of the registers are always made anew,
    /// as the cores are.
    pub fn new(config: &Config, copy: Option<&Path>) -> Result<Self> {
        let built_in = || FILES.iter().map(|(name, text)| (name.to_string(), text.to_string()));
        let mut sources = copy.map_or_else(|| Ok(built_in().collect()), read)?;
        sources.insert("lib/edm_node.h".into(), Map::node(config).header("edm_node"));
        Ok(Self(sources).for_switch(config))
    }

    /// The same for a switch of another configuration than the nodes'.
    pub fn for_switch(mut self, config: &Config) -> Self {
        self.0.insert("lib/edm_switch.h".into(), Map::switch(config).header("edm_switch"));
        self
    }

    /// Those whose name ends so.
    pub(super) fn ending<'a>(&'a self, end: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.0.iter().map(|(name, text)| (&name[..], &text[..]));
        all.filter(move |(name, _)| name.ends_with(end))
    }

    /// Writes nothing if that would replace a file that the user may have changed.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let differs = |(name, text): &&(&str, &str)| {
            fs::read(folder.join(name)).is_ok_and(|there| there != text.as_bytes())
        };
        if let Some((name, _)) = FILES.iter().find(differs) {
            let path = folder.join(name);
            return Err(bad(format!(
                "{} differs from ours, and would be overwritten; name another folder",
                path.display()
            )));
        }
        for (name, text) in &self.0 {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent)
                .map_err(|error| bad(format!("can't create {}: {error}", parent.display())))?;
            files::write(&path, text.as_bytes())?;
        }
        Ok(())
    }
}

fn read(copy: &Path) -> Result<BTreeMap<String, String>> {
    let mut sources = BTreeMap::new();
    for name in OWN_FOLDERS {
        let folder = copy.join(name);
        let unread =
            |error| bad(format!("{}: {error}; --export writes such a folder", folder.display()));
        for entry in fs::read_dir(&folder).map_err(unread)? {
            let (file, path) = entry.map(|it| (it.file_name(), it.path())).map_err(unread)?;
            let is_source = path
                .extension()
                .is_some_and(|end| ["v", "c", "h", "ld"].iter().any(|it| end == *it));
            if is_source && !file.as_encoded_bytes().starts_with(b".") {
                let bytes = input::read(&path, LARGEST_MIB)?;
                let text = input::text(&path.display().to_string(), &bytes, "plain text")?;
                sources.insert(format!("{name}/{}", file.display()), text);
            }
        }
    }
    Ok(sources)
}
