//! SARIF 2.1.0, for code scanning.

use super::{Finding, Level, Report};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn of(report: &Report) -> Value {
    let flags: BTreeSet<&str> = report
        .findings
        .iter()
        .map(|finding| &*finding.flag)
        .collect();
    let rule =
        |flag: &str| json!({ "id": flag, "shortDescription": { "text": flag.replace('_', " ") } });
    let notification = |caveat| json!({ "level": "note", "message": message(caveat) });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "jev",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": flags.into_iter().map(rule).collect::<Value>(),
            } },
            "results": report.findings.iter().map(result).collect::<Value>(),
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": report.caveats().into_iter().map(notification).collect::<Value>(),
            }],
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let level = match finding.level() {
        Level::Blocking => "error",
        Level::Warning => "warning",
        Level::Accepted | Level::Note => "note",
    };
    json!({
        "ruleId": finding.flag,
        "level": level,
        "message": message(&finding.full_message()),
        "locations": [{ "physicalLocation": {
            "artifactLocation": {
                "uri": utf8_percent_encode(&finding.path, ESCAPED_IN_A_PATH).to_string(),
                "uriBaseId": "%SRCROOT%",
            },
            "region": { "startLine": finding.line.max(1) },
        } }],
    })
}

/// Brackets would make a link of a test's name, and braces a placeholder.
fn message(text: &str) -> Value {
    let without_links = text.replace('[', "\\[").replace(']', "\\]");
    json!({ "text": without_links.replace('{', "{{").replace('}', "}}") })
}
