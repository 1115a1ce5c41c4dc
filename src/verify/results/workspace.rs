//! pnpm and Turborepo interleave the lines of several packages, each behind its package's label.

use std::collections::BTreeMap;

use super::run::{Counts, Names};
use super::runners::Runners;
use crate::policy::TestResults;

const MAX_PACKAGES: usize = 256;

#[derive(Default)]
pub struct Workspace {
    unlabelled: Runners,
    packages: BTreeMap<String, Runners>,
    has_too_many_packages: bool,
}

impl Workspace {
    pub fn read(&mut self, line: &str) {
        if !self.unlabelled.is_in_run()
            && let Some((label, text)) = split_label(line)
        {
            self.read_labelled(label, text);
        } else {
            self.unlabelled.read(line);
        }
    }

    fn read_labelled(&mut self, label: &str, text: &str) {
        if let Some(package) = self.packages.get_mut(label) {
            package.read(text);
        } else if self.packages.len() < MAX_PACKAGES {
            self.packages.entry(label.into()).or_default().read(text);
        } else {
            self.has_too_many_packages = true;
        }
    }

    pub fn finish(self, passed: bool) -> TestResults {
        let mut sum = self.unlabelled.finish(passed);
        let mut has_unread_package = self.has_too_many_packages;
        for package in self.packages.into_values() {
            let package = package.finish(passed);
            match package.counts {
                Some(counts) => sum.add(counts, &package.failing),
                None => has_unread_package = true,
            }
        }
        if has_unread_package {
            sum.add(Counts::UNREAD, &Names::default());
        }
        sum.into_results()
    }
}

/// Splits `web:test: text` or `packages/web test:unit: text`. The script's name starts with `test`.
fn split_label(line: &str) -> Option<(&str, &str)> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"@/._-".contains(byte);
    let package_length = line.bytes().take_while(is_in_name).count();
    let script = line[package_length..].strip_prefix([':', ' '])?;
    if package_length == 0 || !script.starts_with("test") {
        return None;
    }
    let (script, text) = script.split_once(' ').unwrap_or((script, ""));
    let label_length = package_length + 1 + script.len();
    let is_test_script = script.starts_with("test:") || script.starts_with("test-");
    (is_test_script && script.ends_with(':')).then(|| (&line[..label_length], text))
}
