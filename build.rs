fn main() {
    // At a fixed address the binaries need no relocation at start, which is a tenth of a launch or a hook.
    let is = |variable, value| std::env::var(variable).is_ok_and(|actual| actual == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
