//! Cutting a stream of bytes into lines of plain text.

use crate::text::terminal::without_escapes;

/// The rest of a longer line is dropped. No summary comes near it.
const MAX_LINE_BYTES: usize = 4096;

/// Moves the cursor to the first column, so what stood before it is drawn over.
const TO_FIRST_COLUMN: &str = "\x1b[1G";

#[derive(Default)]
pub struct Lines {
    pending: Vec<u8>,
    /// A `\r` has ended this line's text already, so its `\n` is not a blank line.
    ended_by_return: bool,
}

impl Lines {
    /// Calls `each` for every line that `chunk` completes. A `\r` ends a line too.
    pub fn split(&mut self, mut chunk: &[u8], mut each: impl FnMut(&str)) {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', chunk) {
            self.keep(&chunk[..end]);
            let is_newline = chunk[end] == b'\n';
            if !self.pending.is_empty() {
                self.emit(&mut each);
                self.ended_by_return = true;
            } else if is_newline && !self.ended_by_return {
                each("");
            }
            if is_newline {
                self.ended_by_return = false;
            }
            chunk = &chunk[end + 1..];
        }
        self.keep(chunk);
    }

    /// Gives the last line, if it has no line break.
    pub fn finish(mut self, each: impl FnMut(&str)) {
        if !self.pending.is_empty() {
            self.emit(each);
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.pending.len();
        self.pending.extend(&bytes[..bytes.len().min(room)]);
    }

    fn emit(&mut self, mut each: impl FnMut(&str)) {
        let text = String::from_utf8_lossy(&self.pending);
        if text.contains('\x1b') {
            let visible = text.rsplit(TO_FIRST_COLUMN).next().unwrap_or_default();
            each(without_escapes(visible).trim_end());
        } else {
            each(text.trim_end());
        }
        self.pending.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_plain_text() {
        let cases: [(&[u8], &[&str]); 5] = [
            (b"a\r\n\r\nb", &["a", "", "b"]),
            (b"1%\r2%\r\r\ndone\n", &["1%", "2%", "done"]),
            (b"\x1b[31mred \x1b[0m\n", &["red"]),
            (b"old\x1b[1Gnew\n", &["new"]),
            (b"a\xffb\n", &["a\u{fffd}b"]),
        ];
        for (bytes, expected) in cases {
            let mut seen = Vec::new();
            let mut lines = Lines::default();
            lines.split(bytes, |line| seen.push(line.to_owned()));
            lines.finish(|line| seen.push(line.to_owned()));
            assert_eq!(seen, expected);
        }
    }

    #[test]
    fn an_endless_line_is_not_kept() {
        let mut lines = Lines::default();
        for _ in 0..1000 {
            lines.split(&[b'.'; 10_000], |_| unreachable!());
        }
        assert!(lines.pending.capacity() <= 2 * MAX_LINE_BYTES);
    }
}
