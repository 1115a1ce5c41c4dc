//! `jev cli` and `jev mcp`.

use crate::advice::decision::NOT_EXECUTED;
use crate::advice::{Caller, Layer, request::RouteRequest};
use crate::config::{Settings, providers::Selection};
use crate::mcp::tools::{self, Call, MAX_REQUEST_BYTES};
use crate::text::{Clean, input};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct McpArguments {
    /// demo, typesafe, openrouter, clef, laya, or a mode [env: JEV_LAYER_PROVIDER]
    #[arg(long)]
    provider: Option<Selection>,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Read this whole file as one request, not stdin line by line
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    layer: McpArguments,
    /// Only native exists; any other gives a fallback
    #[arg(long)]
    engine: Option<String>,
}

pub fn mcp(arguments: &McpArguments) -> Result<()> {
    crate::mcp::serve(Layer::new(Settings::load(None)?, arguments.provider)?)
}

pub fn cli(arguments: &Arguments) -> Result<()> {
    let layer = Layer::new(Settings::load(None)?, arguments.layer.provider)?;
    let mut output = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    if let Some(path) = &arguments.input {
        answer(
            &layer,
            arguments,
            &input::read(path, MAX_REQUEST_BYTES)?,
            &mut output,
        )?;
        return Ok(output.flush()?);
    }
    let (mut source, mut line) = (
        BufReader::with_capacity(64 * 1024, input::decoded(io::stdin())),
        Vec::new(),
    );
    while input::read_line(&mut source, &mut line, MAX_REQUEST_BYTES)? {
        if !line.trim_ascii().is_empty() {
            answer(
                &layer,
                arguments,
                &str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into),
                &mut output,
            )?;
        }
        // A host that waits for each answer gets it at once; a batch is written in large pieces.
        if !source.buffer().contains(&b'\n') {
            output.flush()?;
        }
    }
    Ok(output.flush()?)
}

fn answer(
    layer: &Layer,
    arguments: &Arguments,
    text: &str,
    output: &mut impl Write,
) -> io::Result<()> {
    let reason = |error: anyhow::Error| Clean::new(format!("{error:#}")).one_line(600);
    let operation = text
        .contains("\"operation\"")
        .then(|| serde_json::from_str::<Value>(text).ok())
        .flatten();
    match operation.filter(|line| line.get("operation").is_some()) {
        Some(line) => {
            let result = operate(layer, line).map_err(reason).unwrap_or_else(|reason| {
                let fallback = json!({ "type": "adapter_error", "reason": reason });
                json!({ "schema_version": 1, "status": "fallback", "selected": null, "reason": reason, "fallback": fallback, "execution": NOT_EXECUTED })
            });
            serde_json::to_writer(&mut *output, &result)
        }
        None => {
            let request = serde_json::from_str::<RouteRequest>(text).map_err(anyhow::Error::from);
            match request.and_then(|request| {
                RouteRequest {
                    engine: request.engine.clone().or(arguments.engine.clone()),
                    ..request
                }
                .checked()
            }) {
                Ok(request) => {
                    serde_json::to_writer(&mut *output, &layer.route(&request, Caller::Operator))
                }
                Err(error) => serde_json::to_writer(
                    &mut *output,
                    &json!({ "status": "error", "reason": reason(error), "execution": NOT_EXECUTED }),
                ),
            }
        }
    }?;
    output.write_all(b"\n")
}

fn operate(layer: &Layer, mut line: Value) -> Result<Value> {
    let name = line["operation"]
        .as_str()
        .context("operation must be a string")?;
    let tool =
        tools::all().find(|tool| tool.name.strip_prefix("jev_") == Some(name) || tool.name == name);
    let tool = tool.with_context(|| format!("unsupported operation: {name}"))?;
    let decision = Some(line["decision"].take()).filter(Value::is_object);
    let arguments = Some(line["args"].take())
        .filter(|arguments| !arguments.is_null())
        .unwrap_or(json!({}));
    (tool.call)(
        layer,
        Call {
            arguments,
            decision,
            echoes_request: true,
        },
    )
}
