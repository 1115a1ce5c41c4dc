use crate::report::otlp;
use crate::text::counted;
use anyhow::{Result, ensure};
use std::io::{self, BufWriter, Write};

#[derive(clap::Args)]
pub struct Arguments {
    /// Send what is new to this OpenTelemetry collector (OTLP/HTTP), not to stdout [default URL: OTEL_EXPORTER_OTLP_ENDPOINT]
    #[arg(long, value_name = "URL", conflicts_with = "filters")]
    otlp: Option<Option<String>>,
    /// Allow plain http to a collector on another machine
    #[arg(long, requires = "otlp")]
    insecure: bool,
    #[command(flatten)]
    filter: super::filter::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let ledger = super::ledger();
    if let Some(url) = &arguments.otlp {
        let sent = otlp::send(&ledger, url.as_deref(), arguments.insecure)?;
        ensure!(
            sent.rejected == 0,
            "the collector rejected {} of {}, which are not sent again: {}",
            sent.rejected,
            counted(sent.receipts, "receipt"),
            sent.complaint
        );
        return super::print(format!("Sent {}.", counted(sent.receipts, "receipt")));
    }
    let mut output = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    ledger.each_receipt(&mut arguments.filter.filter()?, |receipt| {
        serde_json::to_writer(&mut output, &receipt).map_err(io::Error::from)?;
        Ok(output.write_all(b"\n")?)
    })?;
    Ok(output.flush()?)
}
