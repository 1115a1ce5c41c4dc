use crate::support::*;
use serde_json::json;

fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.trim_end().into(),
        format!("{text}\n\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn files_as_editors_and_windows_save_them_give_the_same_result() {
    let diff = std::fs::read_to_string(in_checkout("testdata/skip-marker.diff")).unwrap();
    let messages = json!([{ "role": "user", "content": "Répare 语言" }, { "role": "assistant", "content": "Done" }]);
    for (text, command) in [
        (
            format!("{:#}\n", json!({ "mode": "active" })),
            "JEV_CONFIG=file jev-router x 2>/dev/null | cut -c1-30",
        ),
        (
            format!("{:#}\n", mcp::example_request()),
            "jev cli --input file | cut -d, -f3-9",
        ),
        (
            format!("{}\n", mcp::example_request()),
            "jev cli < file | cut -d, -f3-9",
        ),
        (diff, "jev-router --check --format text --diff-file file"),
        (streams::claude_loop(6), "jev scan file"),
        (crate::compaction::transcript(4), "jev compact file"),
        (format!("{messages:#}\n"), "jev compact file"),
    ] {
        let result = |bytes: &[u8]| {
            let sandbox = Sandbox::new();
            sandbox.write("file", bytes);
            sandbox.sh(command)
        };
        let clean = result(text.as_bytes());
        assert!(clean.len() > 20, "{command}: {clean}");
        as_saved(&text)
            .iter()
            .for_each(|saved| assert_eq!(result(saved), clean, "{command}"));
    }
    let old_mac = "--- a/x\r+++ b/x\r@@ -1 +1 @@\r-a\r+b\r";
    Sandbox::new()
        .shell("jev-router --check --diff-file -")
        .fed(old_mac)
        .exits(1)
        .says("CR alone");
}

#[test]
fn endless_or_bottomless_input_is_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    sandbox.write("deep", format!("[\n{}", "[".repeat(100_000)));
    // macOS has no such cap, and there the refusals alone are tested.
    let capped = |command: String| {
        sandbox
            .shell(&format!("ulimit -v 1000000 2>/dev/null; {command}"))
            .run()
    };
    for command in [
        "JEV_CONFIG={} jev report --models",
        "jev cli --input {}",
        "jev cli < {}",
        "jev-router --check --diff-file {}",
        "jev-router x --step-digest-file {}",
        "jev scan {}",
        "jev compact {}",
    ] {
        capped(command.replace("{}", "/dev/zero"))
            .exits(1)
            .says("limit");
    }
    for command in [
        "JEV_CONFIG=deep jev report --models",
        "jev scan deep",
        "jev compact deep",
    ] {
        capped(command.into()).exits(1).says("JSON");
    }
    capped("jev cli --input deep".into())
        .exits(0)
        .prints("\"error\"");
    assert_eq!(capped("jev hook claude < deep".into()).exits(0).out, "");
}
