use crate::support::{Run, Sandbox};
use crate::timing::{case, compare, floor, peak_memory};
use serde_json::json;

pub fn run() {
    let sandbox = &Sandbox::new();
    sandbox.write("large.jsonl", crate::streams::transcript(50));
    let compact = || {
        sandbox.jev(&[
            "compact",
            "large.jsonl",
            "--budget",
            "4000",
            "--session",
            "s-1",
        ])
    };
    let anew = || {
        sandbox.sh("rm -rf ~/.local");
        compact()
    };
    compare(
        3,
        vec![
            case("compact 50 MB, all new", |_| anew()),
            case("compact 50 MB, all archived", |_| compact()),
        ],
    );
    peak_memory("compact 50 MB, all new", sandbox, &anew());

    let event = json!({ "session_id": "s-1", "hook_event_name": "PreCompress", "transcript_path": sandbox.project.join("large.jsonl") });
    sandbox.write("event.json", event.to_string());
    let hook = || {
        let mut hook = sandbox.jev(&["hook", "gemini", "--mode", "guard"]);
        hook.stdin(std::fs::File::open(sandbox.project.join("event.json")).unwrap());
        hook
    };
    hook().ends(0);
    let grep = |name, phrase| case(name, move |_| sandbox.jev(&["grep", phrase]));
    compare(
        50,
        vec![
            floor(sandbox),
            case("PreCompress hook, nothing new", |_| hook()),
            grep("grep, a phrase in every row", "parse_field"),
            grep("grep, a phrase in one row", "record_9000,"),
            grep("grep, an absent phrase", "connection refused"),
            grep("grep, two absent letters", "zq"),
            case("expand", |_| sandbox.jev(&["expand", "100"])),
        ],
    );
}
