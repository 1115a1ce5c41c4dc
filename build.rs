//! Link options that shorten start-up on Linux. docs/architecture.md says why that matters.

use std::{env, fs, path::Path, process::Command};

const ORDER_OF_FUNCTIONS: &str = "start-up.ld";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={ORDER_OF_FUNCTIONS}");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    // At a fixed address the binaries need no relocation at start, which is a tenth of a launch or a hook.
    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if variable("CARGO_CFG_TARGET_ENV") == "gnu" && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join(ORDER_OF_FUNCTIONS);
    let option = format!("-T{}", script.display());
    if variable("PROFILE") == "release" && linker_accepts(&option) {
        println!("cargo::rustc-link-arg-bins={option}");
    }
}

/// GNU ld and LLD read such a script. Gold and mold do not.
fn linker_accepts(option: &str) -> bool {
    let folder = variable("OUT_DIR");
    let source = Path::new(&folder).join("empty.rs");
    fs::write(&source, "fn main() {}").expect("OUT_DIR is writable");
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .arg(source)
        .args(["--out-dir", &folder, "--target", &variable("TARGET")])
        .args(flags.split_terminator('\x1f'))
        .arg(format!("-Clink-arg={option}"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    rustc.output().is_ok_and(|output| output.status.success())
}
