//! `jev mcp`: the tools over stdio. The async runtime exists only here.

mod limited;
mod recall_tools;
pub mod tools;

use crate::advice::{Layer, execution::UnknownDecision};
use crate::text::Clean;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::{ErrorData, ServerHandler};
use std::sync::Arc;

/// Each slow provider call occupies one.
const MAX_CONCURRENT_CALLS: usize = 64;
const UNKNOWN_DECISION: ErrorCode = ErrorCode(-32004);

struct Server(Arc<Layer>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.with_server_info(Implementation::new("jev-layer", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            tools::all().map(listing).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let invalid = |message: String| {
            ErrorData::invalid_params(Clean::new(message).one_line(600).to_string(), None)
        };
        let tool = tools::all()
            .find(|tool| tool.name == request.name)
            .ok_or_else(|| invalid(format!("unknown tool: {}", request.name)))?;
        let (layer, arguments) = (self.0.clone(), request.arguments.unwrap_or_default().into());
        let outcome = tokio::task::spawn_blocking(move || {
            (tool.call)(
                &layer,
                tools::Call {
                    arguments,
                    ..tools::Call::default()
                },
            )
        })
        .await;
        match outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(result) => Ok(CallToolResult::structured(result).into()),
            Err(error) if error.is::<UnknownDecision>() => {
                Err(ErrorData::new(UNKNOWN_DECISION, error.to_string(), None))
            }
            Err(error) => Err(invalid(format!("{error:#}"))),
        }
    }
}

fn listing(tool: &tools::Tool) -> Tool {
    // No call can reach a host other than the providers that the operator has set up.
    let annotations = ToolAnnotations::new()
        .read_only(tool.effect == tools::Effect::Reads)
        .destructive(false)
        .open_world(false);
    Tool::new(tool.name, tool.description, (tool.schema)()).annotate(annotations)
}

/// Until stdin ends. A client may skip the handshake.
pub fn serve(layer: Layer) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(MAX_CONCURRENT_CALLS)
        .build()?;
    let (input, was_too_long) = limited::Lines::new(tokio::io::stdin());
    runtime.block_on(async {
        rmcp::service::serve_directly(Server(Arc::new(layer)), (input, tokio::io::stdout()), None)
            .waiting()
            .await
    })?;
    runtime.shutdown_background();
    anyhow::ensure!(
        was_too_long.get().is_none(),
        "a message is longer than the limit of {} MB",
        tools::MAX_REQUEST_BYTES >> 20
    );
    Ok(())
}
