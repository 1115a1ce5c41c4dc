//! A URL that is safe to send a key to, and the HTTP client for it.

use std::{net::IpAddr, sync::Arc, time::Duration};
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{Certificate, RootCerts};

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub uri: Uri,
    pub is_loopback: bool,
}

impl Endpoint {
    /// The error never repeats the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        Self::parse_allowing(url, false)
    }

    pub fn parse_allowing(url: &str, remote_plain_http: bool) -> Result<Self, &'static str> {
        if url.contains(['?', '#']) {
            return Err("must have no query or fragment");
        }
        let uri: Uri = url.parse().map_err(|_| "is not a valid URL")?;
        let authority = uri
            .authority()
            .filter(|authority| !authority.host().is_empty())
            .ok_or("is not a full URL")?;
        if authority.as_str().contains('@') {
            return Err("must hold no credentials");
        }
        // Twice, since a proxy may decode it before the server does.
        let decode = |path: &str| {
            percent_encoding::percent_decode_str(path)
                .decode_utf8_lossy()
                .into_owned()
        };
        let path = decode(&decode(uri.path()));
        if path.contains(|c: char| c.is_control() || "\\?#".contains(c))
            || path.split('/').any(|part| part == "..")
        {
            return Err("must have a path without `..`, backslashes or control characters");
        }
        let host = authority.host().trim_matches(['[', ']']);
        let is_loopback = host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        match uri.scheme_str() {
            Some("https") => Ok(Self { uri, is_loopback }),
            Some("http") if is_loopback || remote_plain_http => Ok(Self { uri, is_loopback }),
            _ => Err("must use https; plain http is for loopback only"),
        }
    }

    /// Follows no redirect, and `timeout` covers a whole request.
    pub fn client(&self, timeout: Duration, may_use_proxy: bool) -> ureq::Agent {
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(timeout))
            .input_buffer_size(64 * 1024)
            .output_buffer_size(32 * 1024)
            .user_agent(concat!("jev/", env!("CARGO_PKG_VERSION")));
        if self.is_loopback || !may_use_proxy {
            config = config.proxy(None);
        }
        if self.uri.scheme_str() == Some("https") {
            #[expect(
                deprecated,
                reason = "ring lacks post-quantum key exchange, but builds in a fraction of aws-lc's time"
            )]
            let ring = Arc::new(rustls::crypto::ring::default_provider());
            config = config.tls_config(
                ureq::tls::TlsConfig::builder()
                    .unversioned_rustls_crypto_provider(ring)
                    .root_certs(trusted_roots())
                    .build(),
            );
        }
        config.build().new_agent()
    }
}

/// The system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and Mozilla's for a machine that has none.
fn trusted_roots() -> RootCerts {
    let system = rustls_native_certs::load_native_certs().certs;
    let all = system
        .iter()
        .chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    all.map(|root| Certificate::from_der(root).to_owned())
        .into()
}

/// With the way out, where a certificate was refused.
pub fn describe(error: &ureq::Error) -> String {
    let words = error.to_string();
    if words.contains("CaUsedAsEndEntity") {
        "its certificate is an authority's; give the server one with `basicConstraints=CA:FALSE`"
            .into()
    } else if words.contains("UnknownIssuer") {
        "its certificate is from an unknown authority; to trust that one, name its file in SSL_CERT_FILE".into()
    } else {
        words
    }
}

/// How long a server asks to be left alone.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let in_units = |name, seconds: f64| {
        Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * seconds).ok()
    };
    let until_a_date = || {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
        Some(
            date.timestamp()
                .duration_since(jiff::Timestamp::now())
                .try_into()
                .unwrap_or_default(),
        )
    };
    in_units("retry-after-ms", 0.001)
        .or_else(|| in_units("retry-after", 1.0))
        .or_else(until_a_date)
}

#[cfg(test)]
mod tests {
    use super::Endpoint;

    #[test]
    fn only_safe_endpoints_are_accepted() {
        for url in [
            "https://api.example/v1/x",
            "http://127.0.0.1:80/a",
            "http://LOCALHOST/a",
            "http://[::1]:9/a",
        ] {
            assert!(Endpoint::parse(url).is_ok(), "{url}");
        }
        for url in [
            "http://api.example/v1",
            "http://127.0.0.1.example/",
            "http://localhost@api.example/",
            "https://user:word@api.example/",
            "https://api.example/a?b",
            "https://api.example/a#b",
            "https://api.example/a/../b",
            "https://api.example/a/%252e%252e/b",
            "https://api.example/a%0d%0a",
            "ftp://127.0.0.1/",
            "api.example/v1",
        ] {
            assert!(Endpoint::parse(url).is_err(), "{url}");
        }
    }
}
