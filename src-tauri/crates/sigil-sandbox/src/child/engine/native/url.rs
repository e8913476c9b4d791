//! URLs and their queries, by way of the `url` crate's implementation of the standard's setters.

use rquickjs::convert::List;
use rquickjs::{Array, Ctx, Result};
use url::{Url, form_urlencoded, quirks};

use super::Natives;
use crate::child::engine::values::Text;
use crate::child::governor::Charge;

/// As in Chromium. Escaping can triple a URL, and that happens outside the instance's heap.
const MAX_URL: usize = 2 << 20;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("parse", |Text(text), base: Option<Text>| {
        let base = match base {
            Some(Text(base)) => Some(parse(&base, None)?),
            None => None,
        };
        parse(&text, base.as_ref()).as_ref().map(parts)
    })?;
    natives.add("update", |Text(href), part: String, Text(value)| {
        update(&href, &part, &value).as_ref().map(parts)
    })?;
    natives.add("parseQuery", |ctx: Ctx<'js>, Text(query)| {
        let pairs = Array::new(ctx)?;
        for (index, (name, value)) in form_urlencoded::parse(query.as_bytes()).enumerate() {
            pairs.set(index, List((&*name, &*value)))?;
        }
        Result::Ok(pairs)
    })?;
    natives.add_with("escape", |shared| {
        move |Text(text)| {
            let pieces = || form_urlencoded::byte_serialize(text.as_bytes());
            let _charge = Charge::new(&shared.governor, pieces().map(str::len).sum());
            (!shared.governor.is_halted()).then(|| pieces().collect::<String>())
        }
    })
}

pub fn parse(text: &str, base: Option<&Url>) -> Option<Url> {
    (text.len() <= MAX_URL).then(|| Url::options().base_url(base).parse(text).ok())?
}

fn update(href: &str, part: &str, value: &str) -> Option<Url> {
    if part == "href" || value.len() > MAX_URL {
        return parse(value, None);
    }
    let mut url = parse(href, None)?;
    // The standard has these setters ignore a value that they cannot use.
    match part {
        "protocol" => _ = quirks::set_protocol(&mut url, value),
        "username" => _ = quirks::set_username(&mut url, value),
        "password" => _ = quirks::set_password(&mut url, value),
        "host" => _ = quirks::set_host(&mut url, value),
        "hostname" => _ = quirks::set_hostname(&mut url, value),
        "port" => _ = quirks::set_port(&mut url, value),
        "pathname" => quirks::set_pathname(&mut url, value),
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ => return None,
    }
    Some(url)
}

/// A line each, since no part of a parsed URL can hold a line feed.
fn parts(url: &Url) -> String {
    [
        quirks::href(url),
        &quirks::origin(url),
        quirks::protocol(url),
        quirks::username(url),
        quirks::password(url),
        quirks::host(url),
        quirks::hostname(url),
        quirks::port(url),
        quirks::pathname(url),
        quirks::search(url),
        quirks::hash(url),
    ]
    .join("\n")
}
