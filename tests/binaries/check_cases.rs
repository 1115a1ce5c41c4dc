//! The changes in `testdata/check/`, each made in a repository of its own.
//!
//! A case starts with `## VERDICT: title`, and has a `=== path` before each file. A file is written as a whole diff.
//! The verdict is `passes`, or `blocks` or `warns` with a flag.

use crate::support::*;
use std::collections::BTreeSet;

/// These are told of any change of their kind.
const REMARKS: &[&str] = &["ci_config_changed", "formatting_only"];

/// The version that has the lines with this mark. `None` if it has no line.
fn version(lines: &str, mark: char) -> Option<String> {
    let on_this_side = lines
        .lines()
        .filter(|line| line.is_empty() || line.starts_with([' ', mark]));
    let text: String = on_this_side
        .flat_map(|line| [line.get(1..).unwrap_or(""), "\n"])
        .collect();
    (!text.trim().is_empty()).then_some(text)
}

fn verdict_on(files: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::in_git();
    for (path, lines) in files {
        if let Some(old) = version(lines, '-') {
            sandbox.write(path, old);
        }
    }
    sandbox.sh("git add . && git commit -qm before --allow-empty");
    for (path, lines) in files {
        match version(lines, '+') {
            Some(new) => sandbox.write(path, new),
            None => drop(sandbox.sh(&format!("rm {path}"))),
        }
    }
    let report = sandbox
        .command(JEV)
        .args(["check", "--format", "json"])
        .run()
        .json();
    let flags = |blocking: bool| {
        let findings = report["findings"].as_array().unwrap().iter();
        let flags = findings
            .filter(|finding| finding["blocking"] == blocking)
            .map(|finding| finding["flag"].as_str().unwrap());
        let distinct: BTreeSet<&str> = flags.filter(|flag| !REMARKS.contains(flag)).collect();
        Vec::from_iter(distinct).join(" ")
    };
    match (&*flags(true), &*flags(false)) {
        ("", "") => "passes".into(),
        ("", flags) => format!("warns {flags}"),
        (flags, _) => format!("blocks {flags}"),
    }
}

fn each_gets_its_verdict(name: &str) {
    let text =
        std::fs::read_to_string(in_checkout(&format!("testdata/check/{name}.cases"))).unwrap();
    let mut wrong = Vec::new();
    for case in text.strip_prefix("## ").unwrap().split("\n## ") {
        let mut parts = case.split("\n=== ");
        let (expected, title) = parts.next().unwrap().split_once(": ").unwrap();
        let files: Vec<_> = parts.map(|file| file.split_once('\n').unwrap()).collect();
        assert!(!files.is_empty(), "{title} has no file");
        let verdict = verdict_on(&files);
        if verdict != expected {
            wrong.push(format!("{title}: {verdict}, and not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn expectations() {
    each_gets_its_verdict("expectations");
}

#[test]
fn loosenings() {
    each_gets_its_verdict("loosenings");
}

#[test]
fn helpers_and_tables() {
    each_gets_its_verdict("helpers");
}

#[test]
fn mocks() {
    each_gets_its_verdict("mocks");
}

#[test]
fn runners_and_linters() {
    each_gets_its_verdict("runners");
}

#[test]
fn the_product() {
    each_gets_its_verdict("product");
}

#[test]
fn ruby() {
    each_gets_its_verdict("ruby");
}
