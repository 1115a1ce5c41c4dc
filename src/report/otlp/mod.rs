//! Sending receipts to an OpenTelemetry collector, over OTLP/HTTP with JSON.

mod records;
mod settings;

use crate::config::Env;
use crate::judge::endpoint::{Endpoint, describe, retry_after};
use crate::ledger::{Filter, Ledger};
use crate::text::{self, Clean, input};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use settings::Settings;
use std::time::Duration;

const BATCH: u32 = 500;
/// Before each further attempt, where the collector names no time.
const WAITS_S: [u64; 3] = [1, 2, 4];
/// For longer than this, the next export is the next attempt.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const COMPLAINT_LENGTH: usize = 200;

#[derive(Default)]
pub struct Sent {
    pub receipts: u64,
    /// The protocol forbids sending these again.
    pub rejected: u64,
    pub complaint: Clean,
}

enum Answer {
    /// With those records that it would not keep.
    Taken {
        rejected: u64,
        complaint: Clean,
    },
    BadData(Clean),
    TooLarge(Clean),
}

/// Sends what this collector has not yet answered for. The place is saved after each batch.
pub fn send(ledger: &Ledger, url: Option<&str>, allows_plain_http: bool) -> Result<Sent> {
    let collector = Collector::new(Settings::read(url, Env)?, allows_plain_http)?;
    let place = format!("otlp {:x}", text::hash(&collector.settings.url));
    let mut sent = Sent::default();
    let mut batch = BATCH;
    loop {
        let receipts = ledger.read(|tables| {
            let after = tables.note(&place)?.unwrap_or(0);
            tables.earliest_receipts(
                &Filter {
                    after,
                    ..Filter::default()
                },
                batch,
            )
        })?;
        let Some(last) = receipts.last() else {
            return Ok(sent);
        };
        let request = records::request(&collector.settings.resource, &receipts);
        let answer = collector.post(&request.to_string()).with_context(|| {
            let so_far = text::counted(sent.receipts, "receipt");
            format!("the collector failed after {so_far}; the next export goes on from there")
        })?;
        let count = receipts.len() as u64;
        let (rejected, complaint) = match answer {
            Answer::TooLarge(_) if count > 1 => {
                batch = count as u32 / 2;
                continue;
            }
            Answer::Taken {
                rejected,
                complaint,
            } => (rejected, complaint),
            Answer::BadData(complaint) | Answer::TooLarge(complaint) => (count, complaint),
        };
        ledger.write(|tables| tables.set_note(&place, &last.place))?;
        sent.receipts += count;
        sent.rejected += rejected;
        if !complaint.is_empty() {
            sent.complaint = complaint;
        }
        // A collector that refuses everything should cost one batch, and not all that are waiting.
        if rejected >= count {
            return Ok(sent);
        }
    }
}

struct Collector {
    settings: Settings,
    endpoint: Endpoint,
    client: ureq::Agent,
}

impl Collector {
    fn new(settings: Settings, allows_plain_http: bool) -> Result<Self> {
        let endpoint = Endpoint::parse_allowing(&settings.url, allows_plain_http)
            .map_err(|fault| anyhow!("the collector's URL {fault}"))?;
        Ok(Self {
            client: endpoint.client(settings.timeout, true),
            settings,
            endpoint,
        })
    }

    fn post(&self, payload: &str) -> Result<Answer> {
        let mut waits = WAITS_S.map(Duration::from_secs).into_iter();
        loop {
            let mut request = self.client.post(&self.endpoint.uri);
            for (name, value) in &self.settings.headers {
                request = request.header(name, value);
            }
            let sent = request.content_type("application/json").send(payload);
            let mut response = sent.map_err(|error| anyhow!(describe(&error)))?;
            let body = input::read_from(response.body_mut().as_reader(), input::MB)?;
            let status = response.status();
            let complaint =
                Clean::new(format!("it answered {status} {body}")).one_line(COMPLAINT_LENGTH);
            match status.as_u16() {
                200..300 => return taken(&body),
                400 => return Ok(Answer::BadData(complaint)),
                413 => return Ok(Answer::TooLarge(complaint)),
                429 | 502 | 503 | 504 if let Some(usual) = waits.next() => {
                    let wait = retry_after(response.headers()).unwrap_or(usual);
                    ensure!(
                        wait <= LONGEST_WAIT,
                        "{complaint}, and asked for a wait of {} s",
                        wait.as_secs()
                    );
                    std::thread::sleep(wait);
                }
                _ => bail!("{complaint}"),
            }
        }
    }
}

fn taken(body: &str) -> Result<Answer> {
    // A sign-in page also answers 200.
    let reply: Value = match body.trim() {
        "" => Value::Null,
        body => body.parse().context("its answer is not OTLP's")?,
    };
    let (count, complaint) = (
        &reply["partialSuccess"]["rejectedLogRecords"],
        &reply["partialSuccess"]["errorMessage"],
    );
    Ok(Answer::Taken {
        rejected: count
            .as_u64()
            .or_else(|| count.as_str()?.parse().ok())
            .unwrap_or(0),
        complaint: Clean::new(complaint.as_str().unwrap_or_default()).one_line(COMPLAINT_LENGTH),
    })
}
