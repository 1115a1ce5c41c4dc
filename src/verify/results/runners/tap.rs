//! The Test Anything Protocol, as Bats, Node, Mocha, Vitest and Deno print it.

use super::parse::leading_number;
use super::run::{Counts, Names};
use super::{Reader, Recorder, bats, node};

#[derive(Default)]
pub struct Tap {
    /// Kept after its end, for Node's summary.
    stream: Stream,
    node_summary: node::Summary,
}

#[derive(Default)]
struct Stream {
    /// The number of top-level results, if the plan came first.
    planned: Option<u64>,
    last_number: u64,
    last_indent: usize,
    /// The indent of the last failure, until a result outside its parent comes.
    failure_indent: Option<usize>,
    /// The indent of the YAML block that is being passed over.
    yaml_indent: Option<usize>,
    counts: Counts,
    failing: Names,
    /// Results that stand for a file, not a test.
    files: u64,
}

/// `not ok 2 - subtracts # SKIP`
struct TestPoint<'a> {
    is_ok: bool,
    number: u64,
    name: &'a str,
    is_skipped: bool,
}

impl Reader for Tap {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if recorder.is_open() {
            if self.stream.read(line) {
                self.stream.end(self.stream.counts, recorder);
            }
        } else if let Some(counts) = self.node_summary.read(line.strip_prefix("# ")) {
            // Node tells suites from tests, which TAP alone does not.
            recorder.reopen();
            self.stream.end(counts, recorder);
        } else if is_first_line(line) {
            self.stream = Stream::default();
            recorder.begin();
            self.read(line, recorder);
        }
    }
}

impl Stream {
    /// Whether `line` ends the stream.
    fn read(&mut self, line: &str) -> bool {
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        if let Some(yaml_indent) = self.yaml_indent
            && (indent >= yaml_indent || text.is_empty())
        {
            if indent == yaml_indent && text == "..." {
                self.yaml_indent = None;
            }
            return false;
        }
        self.yaml_indent = (text == "---" && indent > 0).then_some(indent);
        if let Some(planned) = plan(line) {
            if self.last_number == 0 {
                self.planned = Some(planned);
            }
            return planned == self.last_number;
        }
        if let Some(point) = test_point(text) {
            if indent == 0 {
                if point.number <= self.last_number
                    || self.planned.is_some_and(|n| point.number > n)
                {
                    return false;
                }
                self.last_number = point.number;
            }
            // Vitest puts a suite's result before its tests, and those in braces.
            if text.ends_with(" {") {
                return false;
            }
            self.count(&point, indent);
        } else if text == "}" {
            self.last_indent = indent;
        } else {
            return line.starts_with("# bats warning: Executed ");
        }
        indent == 0 && self.planned == Some(self.last_number)
    }

    fn count(&mut self, point: &TestPoint, indent: usize) {
        let is_parent = indent < self.last_indent;
        let child_failed = is_parent && self.failure_indent.is_some_and(|child| child > indent);
        let has_failed = !point.is_ok && !point.is_skipped;
        self.last_indent = indent;
        if has_failed || child_failed {
            self.failure_indent = Some(indent);
        }
        // A parent matters only when it fails by itself, as in a hook.
        if is_parent && (child_failed || !has_failed) {
            return;
        }
        if indent == 0 && (node::is_test_file(point.name) || bats::is_load_failure(point.name)) {
            self.files += 1;
        }
        self.counts = self.counts.plus(if has_failed {
            self.failing.push(&point.name.replace(r"\#", "#"));
            Counts::new(0, 1, 0)
        } else if point.is_skipped {
            Counts::new(0, 0, 1)
        } else {
            Counts::new(1, 0, 0)
        });
    }

    fn end(&self, counts: Counts, recorder: &mut Recorder) {
        recorder.end(counts.of_which_files(self.files), &self.failing);
    }
}

fn is_first_line(line: &str) -> bool {
    line.starts_with("TAP version ")
        || plan(line).is_some()
        || test_point(line).is_some_and(|point| point.number == 1)
}

/// `1..5`
fn plan(line: &str) -> Option<u64> {
    let (count, rest) = leading_number(line.strip_prefix("1..")?)?;
    rest.is_empty().then_some(count)
}

fn test_point(text: &str) -> Option<TestPoint<'_>> {
    let result = text.strip_prefix("not ").unwrap_or(text);
    let (number, rest) = leading_number(result.strip_prefix("ok ")?)?;
    let (description, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let keyword = directive.get(.."SKIP".len()).unwrap_or_default();
    let name = description.strip_prefix(" - ").unwrap_or(description);
    Some(TestPoint {
        is_ok: !text.starts_with("not "),
        number,
        name: without_duration(name.trim_start()),
        is_skipped: keyword.eq_ignore_ascii_case("SKIP") || keyword.eq_ignore_ascii_case("TODO"),
    })
}

/// Drops the ` in 3ms` of `bats --timing`.
fn without_duration(name: &str) -> &str {
    match name.rsplit_once(" in ") {
        Some((head, tail)) if matches!(leading_number(tail), Some((_, "ms"))) => head,
        _ => name,
    }
}
