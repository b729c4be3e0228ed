//! Tells the tests what this machine lacks, so that those which need it are reported as ignored.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    declare("shared", Path::new("../../shared").is_dir());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&path).filter(|folder| folder.is_dir()).collect();
    for tool in ["git", "iverilog", "verilator"] {
        let is_installed = folders.iter().any(|folder| folder.join(tool).is_file());
        declare(tool, is_installed);
        if !is_installed {
            println!("cargo::rerun-if-env-changed=PATH");
            folders.iter().for_each(|it| println!("cargo::rerun-if-changed={}", it.display()));
        }
    }
}

fn declare(name: &str, is_there: bool) {
    println!("cargo::rustc-check-cfg=cfg(has_{name})");
    if is_there {
        println!("cargo::rustc-cfg=has_{name}");
    }
}
