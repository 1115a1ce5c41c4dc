//! Finding the JUnit XML files that one run of the verify command wrote.

use super::results::junit::Report;
use crate::policy::TestResults;
use crate::text::input;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const USUAL_REPORTS: &[&str] = &[
    "target/surefire-reports/TEST-*.xml",
    "target/failsafe-reports/TEST-*.xml",
    "build/test-results/**/TEST-*.xml",
];
const BUILD_FILES: &[&str] = &["pom.xml", "settings.gradle", "settings.gradle.kts"];
/// Where their modules may be. Only a project with one of the build files is searched to the end.
const MODULES: &[&str] = &["", "*/", "*/*/", "*/*/*/"];

/// Changes whenever the file is written.
type Stamp = [i64; 3];

/// The reports that are there before the command runs.
pub struct Reports {
    patterns: Vec<String>,
    before: BTreeMap<PathBuf, Stamp>,
}

impl Reports {
    /// With no `given` patterns, those of Maven and Gradle.
    pub fn before_the_run(folder: &Path, given: &[String]) -> Self {
        let mut patterns = given.to_vec();
        if given.is_empty() {
            let has_modules = BUILD_FILES.iter().any(|name| folder.join(name).exists());
            for module in if has_modules { MODULES } else { &MODULES[..2] } {
                patterns.extend(USUAL_REPORTS.iter().map(|path| format!("{module}{path}")));
            }
        }
        let base = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
        for pattern in &mut patterns {
            let mut path = base.join(&*pattern);
            if folder.join(&*pattern).is_dir() {
                path.push("**/*.xml");
            }
            *pattern = path.to_string_lossy().into();
        }
        Self {
            before: stamps(&patterns),
            patterns,
        }
    }

    /// A build tool may take them for up to date, and run no test.
    pub fn were_there(&self) -> bool {
        !self.before.is_empty()
    }

    /// `None` if none was written. Counts from only some of them would be a guess, so one bad file fails all.
    pub fn read_new(&self) -> Result<Option<TestResults>> {
        let mut written = stamps(&self.patterns);
        written.retain(|path, stamp| self.before.get(path) != Some(stamp));
        if written.is_empty() {
            return Ok(None);
        }
        let mut report = Report::default();
        for path in written.keys() {
            File::open(path)
                .map_err(Into::into)
                .and_then(|file| report.add(BufReader::new(input::decoded(file))))
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        Ok(Some(report.finish()))
    }
}

fn stamps(patterns: &[String]) -> BTreeMap<PathBuf, Stamp> {
    let paths = patterns.iter().flat_map(|pattern| glob::glob(pattern));
    let with_stamp = |path: PathBuf| {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let stamp = [file.ctime(), file.ctime_nsec(), file.size().cast_signed()];
        Some((path, stamp))
    };
    paths.flatten().flatten().filter_map(with_stamp).collect()
}
