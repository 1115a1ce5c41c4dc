//! A URL's password, and the addresses of webhooks, which are their own.

use super::names::is_a_secrets_word;
use super::values::{Form, is_a_placeholder, looks_generated};
use super::{back, run};
use std::ops::Range;

/// What follows one of these is the secret.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    ".webhook.office.com/webhookb2/",
    "api.telegram.org/bot",
];
const MIN_TOKEN_BYTES: usize = 24;
const MAX_URL_BYTES: usize = 400;

pub fn secret_after_the_scheme(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..text.floor_char_boundary(start + MAX_URL_BYTES)];
    let url = &rest[..run(rest.as_bytes(), 0, |byte| {
        byte > b' ' && !b"\"'`<>".contains(&byte)
    })];
    let secret = password(url)
        .or_else(|| token_as_the_user(url))
        .or_else(|| webhook(url))?;
    Some(start + secret.start..start + secret.end)
}

/// People paste one in without escaping it, so it may have any character.
fn password(url: &str) -> Option<Range<usize>> {
    let (user, _) = url.split_once(':')?;
    // The user's name may be an address.
    let first_at = user.len() + url[user.len()..].find('@')?;
    let host_end = url[first_at..]
        .find('/')
        .map_or(url.len(), |slash| first_at + slash);
    let before_the_host = url[..host_end].rfind('@')?;
    let host = &url[before_the_host..host_end];
    let is_a_host = host.contains(['.', ':']) || host == "@localhost";
    let end = if is_a_host {
        before_the_host
    } else {
        url.rfind('@')?
    };
    let span = user.len() + 1..end;
    let password = &url[span.clone()];
    let is_a_port = password
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .starts_with(['/', '?', '#']);
    let is_none = user.contains(['/', '?', '#', '['])
        || is_a_port
        || is_a_secrets_word(password)
        || is_a_placeholder(password, Form::Variable);
    (!is_none).then_some(span)
}

fn token_as_the_user(url: &str) -> Option<Range<usize>> {
    let (user, _) = url.split_once('@')?;
    (user.len() >= MIN_TOKEN_BYTES && !user.contains(['/', ':']) && looks_generated(user))
        .then_some(0..user.len())
}

fn webhook(url: &str) -> Option<Range<usize>> {
    let host_end = url.find('/')?;
    let start = WEBHOOKS.iter().find_map(|webhook| {
        let (host, path) = webhook.split_at(webhook.find('/')?);
        (url[..host_end].ends_with(host) && url[host_end..].starts_with(path))
            .then_some(host_end + path.len())
    })?;
    (url.len() - start >= MIN_TOKEN_BYTES && !url.contains(['{', '$'])).then_some(start..url.len())
}

/// Go's drivers take `user:password@tcp(host)`, which has no scheme.
pub fn password_before_an_address(text: &str, at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with("@tcp(") && !text[at..].starts_with("@unix(") {
        return None;
    }
    let start = back(text.as_bytes(), at, MAX_URL_BYTES, |byte| {
        byte.is_ascii_graphic() && !b"\"'`".contains(&byte)
    });
    let password = password(&text[start..=at])?;
    let is_a_format = text[start..at].ends_with(":%s") || text[start..at].ends_with(":%v");
    (!is_a_format).then_some(start + password.start..start + password.end)
}
