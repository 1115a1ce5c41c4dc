//! Reading a recorded file: JSON Lines or one JSON document, plain or gzipped.

use super::{
    event::Event,
    json::Json,
    json::without_lone_surrogates,
    reader::{Reader, Source},
};
use crate::text::input::{self, MB};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Read};

/// For one line, or for a file that is one document.
pub const MAX_VALUE_BYTES: u64 = 256 * MB;

const BUFFER_BYTES: usize = 256 * 1024;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The source as UTF-8, gunzipped if need be.
pub fn unpacked<'a>(source: impl Read + 'a) -> Result<impl BufRead + 'a> {
    let mut source = BufReader::with_capacity(BUFFER_BYTES, source);
    let is_gzip = source.fill_buf()?.starts_with(GZIP_MAGIC);
    let plain: Box<dyn Read> = if is_gzip {
        Box::new(flate2::bufread::MultiGzDecoder::new(source))
    } else {
        Box::new(source)
    };
    Ok(BufReader::with_capacity(
        BUFFER_BYTES,
        input::decoded(plain),
    ))
}

/// Reads to the end, and returns the reader for what it holds back.
pub fn read(source: impl Read, emit: &mut dyn FnMut(Event)) -> Result<Reader> {
    let mut source = unpacked(source)?;
    let mut reader = Reader::of(Source::File);
    let mut line = Vec::new();
    let mut is_blank = true;
    let (mut has_calls, mut has_content) = (false, false);
    let emit = &mut |event: Event| {
        if let Event::Step(step) = &event {
            has_calls = true;
            has_content |= step.has_content();
        }
        emit(event);
    };
    while input::read_line(&mut source, &mut line, MAX_VALUE_BYTES)? {
        let text = line.trim_ascii();
        let opens_a_document = is_blank && is_unfinished_json(text);
        is_blank &= text.is_empty();
        if opens_a_document {
            let text = input::read_from(line.as_slice().chain(&mut source), MAX_VALUE_BYTES)?;
            for value in serde_json::Deserializer::from_str(&without_lone_surrogates(&text))
                .into_iter::<Json>()
            {
                reader.read(&value.context("it is not valid JSON")?, emit);
            }
        } else {
            reader.read_line(text, emit);
        }
    }
    reader.finish(emit);
    ensure!(
        has_content || !has_calls,
        "none of its calls has any content, so its format is not understood; docs/agents.md lists the formats"
    );
    ensure!(
        is_blank || reader.summary.is_structured,
        "it is no agent stream, transcript, message array or neutral run, or its JSON is broken or cut off; \
         docs/agents.md lists the formats"
    );
    Ok(reader)
}

/// Whether a line starts a value that goes on in the next, as pretty-printed JSON does.
fn is_unfinished_json(line: &[u8]) -> bool {
    matches!(
        line,
        [b'{' | b'['] | [b'[', .., b'{' | b','] | [b'{', .., b'[' | b'{']
    )
}
