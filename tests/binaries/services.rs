//! An OpenTelemetry collector, and a server behind a certificate of its own.

use crate::reports::sql;
use crate::support::server::{Response, Server};
use crate::support::*;
use serde_json::json;
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Two batches of them.
fn with_700_receipts() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("jev-router x");
    sql(&sandbox, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 699)
        INSERT INTO receipts SELECT at - i, 'id' || i, parent, kind, session, choice, reason, held, summary, NULL, NULL, NULL, body, 0, 0 FROM n, receipts");
    sandbox
}

/// It answers with these, and then with 200.
fn collector(statuses: &'static [u16], retry_after: &'static str) -> Server {
    let calls = AtomicUsize::new(0);
    Server::of_any_protocol(move |_| {
        let status = statuses
            .get(calls.fetch_add(1, Ordering::SeqCst))
            .unwrap_or(&200);
        Response::Raw(
            *status,
            format!("Retry-After: {retry_after}\r\n"),
            "{}".into(),
        )
    })
}

#[test]
fn an_export_resumes_after_a_failure() {
    let (sandbox, collector) = (with_700_receipts(), collector(&[200, 401], "0"));
    let export = || {
        sandbox
            .jev(&["export", "--otlp", &collector.url])
            .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=a%20b")
            .run()
    };
    export().exits(1).says("after 500 receipts");
    export().exits(0).prints("Sent 200 receipts");
    export().exits(0).prints("Sent 0 receipts");
    let last = collector.requests().pop().unwrap();
    assert_eq!((&*last.path, &*last.headers["x-team"]), ("/v1/logs", "a b"));
    let (record, receipt) = (
        &last.body["resourceLogs"][0]["scopeLogs"][0]["logRecords"][199],
        sandbox.receipts().pop().unwrap(),
    );
    has(
        record,
        json!({ "eventName": "jev.router", "severityNumber": 9, "body": { "stringValue": receipt["summary"] } }),
    );
    has(
        &record["attributes"][0],
        json!({ "key": "log.record.uid", "value": { "stringValue": receipt["id"] } }),
    );
    sandbox
        .jev(&["export", "--otlp", "http://collector.invalid"])
        .ends(1)
        .says("https");
}

#[test]
fn a_batch_that_is_bad_data_is_not_sent_again() {
    let (sandbox, collector) = (with_700_receipts(), collector(&[400], "0"));
    let export = || sandbox.jev(&["export", "--otlp", &collector.url]);
    export().ends(1).says("rejected 500 of 500");
    export().ends(0).prints("Sent 200 receipts");
    assert_eq!(collector.requests().len(), 2);
}

#[test]
fn a_busy_collector_is_tried_again_and_a_large_batch_is_halved() {
    for (statuses, retry_after, requests) in [
        (&[429, 502, 503, 200, 504][..], "0", 6),
        (&[503], "Sun, 06 Nov 1994 08:49:37 GMT", 3),
        (&[413], "0", 4),
    ] {
        let (sandbox, collector) = (with_700_receipts(), collector(statuses, retry_after));
        sandbox
            .jev(&["export", "--otlp", &collector.url])
            .ends(0)
            .prints("Sent 700 receipts");
        assert_eq!(collector.requests().len(), requests);
    }
    let (sandbox, collector) = (with_700_receipts(), collector(&[429], "3600"));
    sandbox
        .jev(&["export", "--otlp", &collector.url])
        .ends(1)
        .says("a wait of 3600 s");
}

#[test]
fn the_standard_variables_name_the_collector_and_the_service() {
    let (sandbox, collector) = (with_700_receipts(), collector(&[], "0"));
    let export = || sandbox.jev(&["export", "--otlp"]);
    export().ends(1).says("OTEL_EXPORTER_OTLP_ENDPOINT");
    export()
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .ends(0);
    export()
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .env(
            "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
            format!("{}/own", collector.url),
        )
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=all")
        .env("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "x-team=logs")
        .env(
            "OTEL_RESOURCE_ATTRIBUTES",
            "service.name=lost,team=night%20shift",
        )
        .env("OTEL_SERVICE_NAME", "gate")
        .ends(0);
    let requests = collector.requests();
    let (first, last) = (&requests[0], &requests[3]);
    assert_eq!(
        (&*first.path, &*last.path, &*last.headers["x-team"]),
        ("/v1/logs", "/own", "logs")
    );
    let resource = &last.body["resourceLogs"][0]["resource"]["attributes"];
    assert_eq!(
        resource[0],
        json!({ "key": "service.name", "value": { "stringValue": "gate" } })
    );
    assert_eq!(
        resource[2],
        json!({ "key": "team", "value": { "stringValue": "night shift" } })
    );
}

/// Returns its URL and its certificate. It answers any request of JSON with an empty object.
fn tls_server(authority: rcgen::IsCa) -> (String, String) {
    let mut parameters = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap();
    parameters.is_ca = authority;
    let signing_key = rcgen::KeyPair::generate().unwrap();
    let certificate = parameters.self_signed(&signing_key).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::try_from(signing_key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "the product's own choice")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = Arc::new(
        builder
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key)
            .unwrap(),
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let mut stream = rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                socket.unwrap(),
            );
            let (mut request, mut piece) = (Vec::new(), [0; 4096]);
            while !request.ends_with(b"]}]}]}")
                && let Ok(length @ 1..) = stream.read(&mut piece)
            {
                request.extend(&piece[..length]);
            }
            // A client that does not trust it has gone.
            drop(
                stream.write_all(
                    b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}",
                ),
            );
        }
    });
    (url, certificate.pem())
}

#[test]
fn a_certificate_is_trusted_only_once_it_is_named() {
    let (sandbox, (url, certificate)) = (Sandbox::new(), tls_server(rcgen::IsCa::NoCa));
    sandbox.sh("jev-router x");
    sandbox.write("proxy.pem", certificate);
    let export = || sandbox.jev(&["export", "--otlp", &url]);
    export().ends(1).says("name its file in SSL_CERT_FILE");
    export()
        .env("SSL_CERT_FILE", "proxy.pem")
        .ends(0)
        .prints("Sent 1 receipt");
}

#[test]
fn a_server_that_shows_an_authoritys_certificate_is_told_what_to_change() {
    let authority = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let (sandbox, (url, certificate)) = (Sandbox::new(), tls_server(authority));
    sandbox.sh("jev-router x");
    sandbox.write("server.pem", certificate);
    sandbox
        .jev(&["export", "--otlp", &url])
        .env("SSL_CERT_FILE", "server.pem")
        .ends(1)
        .says("CA:FALSE");
}
