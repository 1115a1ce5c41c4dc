//! Workflow commands, which GitHub Actions shows as annotations.

use super::{Level, Report, text};

pub fn of(report: &Report) -> String {
    let mut commands = String::new();
    // GitHub shows only the first ten of each level, so notes are left to the other forms.
    for finding in &report.findings {
        let level = match finding.level() {
            Level::Blocking => "error",
            Level::Warning => "warning",
            Level::Accepted => "notice",
            Level::Note => continue,
        };
        commands += &format!(
            "::{level} file={},line={},title={}::{}\n",
            property(&finding.path),
            finding.line.max(1),
            finding.flag,
            data(&finding.full_message())
        );
    }
    // As a command's data, a file's name in it cannot start another command.
    commands + "::notice title=jev check::" + &data(&text::summary(report))
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
