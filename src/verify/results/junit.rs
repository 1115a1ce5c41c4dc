//! JUnit XML reports. Their count attributes are often wrong, so each `testcase` is counted.

use std::io::BufRead;

use anyhow::ensure;
use quick_xml::events::{BytesStart, Event};

use super::run::{Counts, Names, Sum};
use crate::policy::TestResults;

/// The sum of any number of report files.
#[derive(Default)]
pub struct Report {
    sum: Sum,
}

impl Report {
    /// A file that is malformed, cut short or of another format adds nothing.
    pub fn add(&mut self, file: impl BufRead) -> anyhow::Result<()> {
        let mut reader = quick_xml::Reader::from_reader(file);
        reader.config_mut().expand_empty_elements = true;
        let mut document = Document::default();
        let mut buffer = Vec::new();
        loop {
            match reader.read_event_into(&mut buffer)? {
                Event::Start(element) => document.enter(&element)?,
                Event::End(_) => document.leave(),
                Event::Eof => break,
                _ => {}
            }
            buffer.clear();
        }
        ensure!(document.depth == 0, "the XML ends inside an element");
        ensure!(document.is_junit, "the XML has no testsuite or testcase");
        self.sum.add(document.counts, &document.failing);
        Ok(())
    }

    pub fn finish(self) -> TestResults {
        self.sum.into_results()
    }
}

#[derive(Default)]
struct Document {
    depth: usize,
    is_junit: bool,
    /// Outermost first: some writers put subtests inside their test.
    open_cases: Vec<Case>,
    counts: Counts,
    failing: Names,
}

struct Case {
    name: String,
    depth: usize,
    outcome: Outcome,
}

/// In rising order: of a case's children, the worst decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    Skipped,
    Failed,
}

impl Document {
    fn enter(&mut self, element: &BytesStart) -> anyhow::Result<()> {
        self.depth += 1;
        match element.local_name().as_ref() {
            "testsuites" | "testsuite" => self.is_junit = true,
            "testcase" => {
                self.is_junit = true;
                self.open_cases.push(Case::new(element, self.depth)?);
            }
            // Surefire's `flakyFailure` and `flakyError` are absent here: that test passed in the end.
            "failure" | "error" | "rerunFailure" | "rerunError" => self.mark(Outcome::Failed),
            "skipped" => self.mark(Outcome::Skipped),
            _ => {}
        }
        Ok(())
    }

    fn mark(&mut self, outcome: Outcome) {
        if let Some(case) = self.open_cases.last_mut()
            && case.depth + 1 == self.depth
        {
            case.outcome = case.outcome.max(outcome);
        }
    }

    fn leave(&mut self) {
        if let Some(case) = self.open_cases.pop_if(|case| case.depth == self.depth) {
            if case.outcome == Outcome::Failed {
                self.failing.push(&case.name);
            }
            self.counts = self.counts.plus(match case.outcome {
                Outcome::Passed => Counts::new(1, 0, 0),
                Outcome::Failed => Counts::new(0, 1, 0),
                Outcome::Skipped => Counts::new(0, 0, 1),
            });
        }
        self.depth = self.depth.saturating_sub(1);
    }
}

impl Case {
    fn new(element: &BytesStart, depth: usize) -> anyhow::Result<Self> {
        let class = attribute(element, "classname")?;
        let mut name = attribute(element, "name")?;
        if !class.is_empty() && class != name {
            name = format!("{class}.{name}");
        }
        // GoogleTest and CTest give a disabled test a status, and no child.
        let outcome = match attribute(element, "status")?.as_str() {
            "notrun" | "disabled" => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        Ok(Self {
            name,
            depth,
            outcome,
        })
    }
}

/// Empty if the element does not have it.
fn attribute(element: &BytesStart, key: &str) -> anyhow::Result<String> {
    let Some(attribute) = element.try_get_attribute(key)? else {
        return Ok(String::new());
    };
    let value = attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0)?;
    Ok(value.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="99" failures="0"><testsuite><testsuite>
          <testcase classname="a.B" name="passes"/>
          <testcase classname="a.B" name="x &lt; y"><failure/><failure/></testcase>
          <testcase name="raises"><error>text</error><skipped/></testcase>
          <testcase name="later"><skipped/></testcase>
          <testcase name="off" status="notrun"/>
          <testcase name="flaky"><flakyFailure><stackTrace/></flakyFailure></testcase>
          <testcase classname="rerun" name="rerun"><failure/><rerunFailure/></testcase>
          <testcase name="prints"><system-out><![CDATA[<failure/>]]></system-out></testcase>
        </testsuite><error/></testsuite></testsuites>"#;

    fn read(files: &[&str]) -> TestResults {
        let mut report = Report::default();
        for file in files {
            report.add(file.as_bytes()).unwrap();
        }
        report.finish()
    }

    #[test]
    fn cases_are_counted_by_their_children() {
        let failing = ["a.B.x < y", "raises", "rerun"].map(String::from);
        let expected = TestResults {
            passed: Some(3),
            failed: Some(3),
            skipped: Some(2),
            failing: Some(failing.to_vec()),
            ran: Some(true),
        };
        assert_eq!(read(&[REPORT]), expected);
    }

    #[test]
    fn files_are_summed() {
        assert_eq!(read(&[]), TestResults::default());
        assert_eq!(read(&["<testsuite/>"]).ran, Some(false));
        assert_eq!(read(&[REPORT, "<testsuite/>", REPORT]).passed, Some(6));
    }

    #[test]
    fn a_bad_file_adds_nothing() {
        for file in [
            "",
            "not XML",
            "<project/>",
            "<testsuite><testcase name='a'/>",
            "<testsuite><testcase name='a'/></other>",
        ] {
            let mut report = Report::default();
            assert!(report.add(file.as_bytes()).is_err(), "{file}");
            assert_eq!(report.finish(), TestResults::default());
        }
    }
}
