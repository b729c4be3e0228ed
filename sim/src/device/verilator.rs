//! A core's Verilog, compiled by Verilator into a shared library and loaded into this process.

use super::Core;
use anyhow::{Context, Result, anyhow, bail};
use edm_hdl::Config;
use edm_hdl::prelude::Block;
use edm_hdl::verilog::{self, Port};
use fs2::FileExt;
use sha2::{Digest, Sha256};
use std::ffi::{CString, c_char, c_void};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{env, thread};

const HOW_TO_INSTALL: &str = "the verilator engine needs Verilator 4.200 or later, make and a C++ \
    compiler (Debian and Ubuntu: `sudo apt install verilator make g++`); `--engine rtl` needs none";

/// Most runs are shorter than the build, so the flags favour the compiler's speed.
const FLAGS: &[&str] = &[
    "--cc",
    "--exe",
    "--build",
    "-Wno-fatal",
    "-Wno-lint",
    "--prefix",
    "Vcore",
    "-CFLAGS",
    "-fPIC -fvisibility=hidden",
    "-LDFLAGS",
    "-shared",
    "-MAKEFLAGS",
    "OPT_FAST=-O1 OPT_SLOW=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0",
    "-o",
    "core.so",
];

/// Toggles are counted on signals of one bit. With the buses too, a node is over 50 MB of C++.
const COVERAGE_FLAGS: &[&str] =
    &["--coverage-line", "--coverage-toggle", "--coverage-max-width", "1"];

/// The entry points of a loaded core, as `shim.cpp` defines them.
#[derive(Clone, Copy)]
pub struct Library {
    create: unsafe extern "C" fn() -> *mut c_void,
    evaluate: unsafe extern "C" fn(*mut c_void, *mut u64),
    write_coverage: unsafe extern "C" fn(*mut c_void, *const c_char),
    destroy: unsafe extern "C" fn(*mut c_void),
    ports: usize,
    /// Where each instance leaves its counts, beside the Verilog that they are of.
    coverage: Option<&'static Path>,
}

impl Library {
    /// The library of the core `name`, as `config` built it. A process exports and loads each once.
    pub fn of(name: &str, config: &Config, core: &dyn Block) -> Result<Self> {
        static LOADED: Mutex<Vec<((String, Config), Library)>> = Mutex::new(vec![]);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (format!("edm_{name}"), config.clone());
        if let Some((_, library)) = loaded.iter().find(|(known, _)| *known == key) {
            return Ok(*library);
        }
        let library = Self::load(&key.0, &verilog::export(core, &key.0)?, &verilog::ports(core))?;
        loaded.push((key, library));
        Ok(library)
    }

    /// Loads the library for this Verilog, and builds it first unless the cache holds it.
    pub fn load(top: &str, verilog: &str, ports: &[Port]) -> Result<Self> {
        let coverage_root = variable("EDM_COVERAGE");
        let flags = [FLAGS, if coverage_root.is_some() { COVERAGE_FLAGS } else { &[] }].concat();
        let path = cached(top, verilog, &shim(ports), &flags)?;
        let coverage = coverage_root.map(|root| root.join(path.file_stem().unwrap_or_default()));
        if let Some(folder) = &coverage {
            (fs::create_dir_all(folder).and_then(|()| fs::write(folder.join("core.v"), verilog)))
                .with_context(|| format!("can't write to {}, in EDM_COVERAGE", folder.display()))?;
        }
        // SAFETY: the file was built from the shim, whose functions have these signatures. It is never
        // unloaded, so they stay valid, as Verilator's thread-local destructors need them to.
        let load = || unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(&path)?));
            anyhow::Ok(Self {
                create: *library.get(b"edm_create")?,
                evaluate: *library.get(b"edm_evaluate")?,
                write_coverage: *library.get(b"edm_write_coverage")?,
                destroy: *library.get(b"edm_destroy")?,
                ports: ports.len(),
                coverage: coverage.map(|folder| &*Box::leak(folder.into_boxed_path())),
            })
        };
        load().with_context(|| format!("can't load {}; remove it to rebuild it", path.display()))
    }

    pub fn instance(self) -> Verilated {
        // SAFETY: the function takes no arguments, and its library stays loaded.
        Verilated { library: self, model: unsafe { (self.create)() } }
    }
}

pub struct Verilated {
    library: Library,
    model: *mut c_void,
}

impl Verilated {
    fn write_coverage(&self, folder: &Path) -> Result<()> {
        let (_, file) = tempfile::Builder::new().suffix(".dat").tempfile_in(folder)?.keep()?;
        let file = CString::new(file.into_os_string().into_encoded_bytes())?;
        // SAFETY: the model is alive, and the name ends with a zero.
        unsafe { (self.library.write_coverage)(self.model, file.as_ptr()) };
        Ok(())
    }
}

impl Core for Verilated {
    fn evaluate(&mut self, pins: &mut [u64]) -> Result<()> {
        assert_eq!(pins.len(), self.library.ports);
        // SAFETY: the model is alive, and the shim touches one value for each port.
        unsafe { (self.library.evaluate)(self.model, pins.as_mut_ptr()) };
        Ok(())
    }
}

impl Drop for Verilated {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.library.coverage.map(|folder| self.write_coverage(folder)) {
            eprintln!("warning: a core's coverage is lost: {error}");
        }
        // SAFETY: the model came from this library, and is not used again.
        unsafe { (self.library.destroy)(self.model) };
    }
}

fn shim(ports: &[Port]) -> String {
    let (mut inputs, mut outputs) = (String::new(), String::new());
    for (index, Port { name, width, is_input, .. }) in ports.iter().enumerate() {
        if *is_input {
            let mask = u64::MAX >> (64 - width);
            inputs += &format!("    core.{name} = pins[{index}] & {mask:#x}ull;\n");
        } else {
            outputs += &format!("    pins[{index}] = core.{name};\n");
        }
    }
    include_str!("shim.cpp")
        .replace("    // INPUTS\n", &inputs)
        .replace("    // OUTPUTS\n", &outputs)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_folder() -> Result<PathBuf> {
    let folder = variable("EDM_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("edm")))
        .or_else(|| Some(env::home_dir()?.join(".cache/edm")))
        .context("there is no home folder: set EDM_CACHE to a folder for Verilator's builds")?;
    fs::create_dir_all(&folder).with_context(|| {
        format!("can't create {}: set EDM_CACHE to another folder", folder.display())
    })?;
    Ok(std::path::absolute(folder)?)
}

/// Concurrent runs wait for one build, and a library appears under its name only when it is whole.
fn cached(top: &str, verilog: &str, shim: &str, flags: &[&str]) -> Result<PathBuf> {
    let version = version()?;
    let hash = Sha256::digest([&version, &flags.join(" "), shim, verilog].join("\0"));
    let folder = cache_folder()?;
    let path = folder.join(format!("{top}-{}.so", &format!("{hash:x}")[..24]));
    if path.exists() {
        return Ok(path);
    }
    let unwritable = || format!("can't write to {}: set EDM_CACHE", folder.display());
    let lock = File::create(path.with_extension("lock")).with_context(unwritable)?;
    lock.lock_exclusive().with_context(unwritable)?;
    if !path.exists() {
        eprintln!("Building {top} with Verilator; later runs reuse it.");
        // Verilator's makefile refuses a folder with a space in its path, as a home folder may have.
        let scratch = tempfile::tempdir()?;
        let built = build(scratch.path(), top, verilog, shim, flags)?;
        let whole = tempfile::NamedTempFile::new_in(&folder).with_context(unwritable)?;
        fs::copy(built, whole.path()).with_context(unwritable)?;
        whole.persist(&path).with_context(unwritable)?;
    }
    Ok(path)
}

pub fn version() -> Result<String> {
    verilator(command()?.arg("--version"))
}

fn command() -> Result<Command> {
    let found = edm_bsp::VERILATOR.find();
    Ok(found.map_err(|cause| anyhow!("{cause}. `--engine rtl` needs no Verilator"))?.command())
}

fn build(folder: &Path, top: &str, verilog: &str, shim: &str, flags: &[&str]) -> Result<PathBuf> {
    fs::write(folder.join("core.v"), verilog)?;
    fs::write(folder.join("shim.cpp"), shim)?;
    let jobs = thread::available_parallelism().map_or(1, usize::from).to_string();
    let mut command = command()?;
    command.current_dir(folder).args(flags).args(["-j", &jobs, "--top-module", top]);
    verilator(command.args(["core.v", "shim.cpp"]).env_remove("MAKEFLAGS"))?;
    Ok(folder.join("obj_dir/core.so"))
}

fn verilator(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("can't run verilator: {HOW_TO_INSTALL}"))?;
    if !output.status.success() {
        let text = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = text.lines().collect();
        let last = lines[lines.len().saturating_sub(30)..].join("\n");
        bail!("verilator failed ({}):\n{last}\n{HOW_TO_INSTALL}", output.status);
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
