//! Which proxy leads to a server, by the rules of Go's HTTP client.
//!
//! Rust's libraries read `NO_PROXY` as curl does, which differs in ports, leading dots and wildcards.

use std::env;
use std::net::IpAddr;

use http::Uri;
use http::uri::Scheme;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use ipnet::IpNet;

/// The kubeconfig's proxy always holds. Without one, the environment decides.
pub(crate) fn choose(server: &Uri, proxy_url: Option<&str>) -> Result<Option<Intercept>, String> {
    let name = if server.scheme() == Some(&Scheme::HTTP) { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    let (source, url) = match (proxy_url, variable(name)) {
        (Some(url), _) => ("proxy-url", url.to_owned()),
        (None, Some(url)) if !is_direct(server, &variable("NO_PROXY").unwrap_or_default()) => (name, url),
        (None, _) => return Ok(None),
    };
    match Matcher::builder().all(url).build().intercept(server) {
        Some(proxy) if matches!(proxy.uri().scheme_str(), Some("http" | "https" | "socks5" | "socks5h")) => {
            Ok(Some(proxy))
        }
        // The URL is not shown, since it can hold a password.
        _ => Err(format!("{source} is not the URL of an http, https or socks5 proxy")),
    }
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
}

fn is_direct(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()) {
        return true;
    }
    let port = server.port_u16().unwrap_or(if server.scheme() == Some(&Scheme::HTTP) { 80 } else { 443 });
    no_proxy.to_lowercase().split(',').any(|entry| covers(entry.trim(), &host, port))
}

/// Whether one entry of `NO_PROXY` covers a host. An entry that means nothing, such as `<local>`, covers none.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let pattern = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
    if let Ok(address) = host.parse::<IpAddr>() {
        return entry.parse::<IpNet>().is_ok_and(|network| network.contains(&address))
            || entry.parse() == Ok(address)
            || pattern.trim_matches(['[', ']']).parse() == Ok(address);
    }
    match pattern.strip_prefix("*.").or_else(|| pattern.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None if pattern.is_empty() => false,
        None => host == pattern || host.ends_with(&format!(".{pattern}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, direct, proxied) in [
            (
                "https://API.eu.example.com",
                &["*", "example.com", ".example.com", "*.EXAMPLE.com", "api.eu.example.com:443", " a , example.com ,"]
                    [..],
                &["", ",", "<local>", "ample.com", ".api.eu.example.com", "example.com:80", "a example.com"][..],
            ),
            ("https://example.com.", &["example.com."], &["", ",", "example.com"]),
            ("http://example.com", &["example.com:80"], &["example.com:443"]),
            (
                "https://192.0.2.7:6443",
                &["*", "192.0.2.7", "192.0.2.7:6443", "192.0.2.1/24"],
                &["192.0.2.7:443", "192.0.2.*", "2.7", "192.0.3.0/24"],
            ),
            ("https://[2001:db8::1]", &["2001:db8::1", "[2001:db8:0::1]:443", "2001:db8::/32"], &["[2001:db8::1]:80"]),
            ("https://127.0.0.2:6443", &[""], &[]),
            ("https://[::1]:6443", &[""], &[]),
            ("https://localhost", &[""], &[]),
        ] {
            let server = server.parse().unwrap();
            direct.iter().for_each(|list| assert!(is_direct(&server, list), "{server} by {list:?}"));
            proxied.iter().for_each(|list| assert!(!is_direct(&server, list), "{server} by {list:?}"));
        }
    }
}
