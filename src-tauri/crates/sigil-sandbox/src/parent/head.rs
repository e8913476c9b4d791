//! Converts between the `http` crate's heads and the channel's, checking whatever a script wrote.

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::{Method, Request, Response, StatusCode};

use crate::Body;
use crate::wire::{HeaderBlock, MAX_HEADERS, ResponseHead, WireRequest};

/// These describe one connection, which is the HTTP stack's business and never the script's.
const HOP_BY_HOP: [HeaderName; 4] = [
    header::CONNECTION,
    header::TRANSFER_ENCODING,
    header::UPGRADE,
    HeaderName::from_static("keep-alive"),
];

pub fn flatten(headers: &HeaderMap) -> HeaderBlock {
    let size = headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 2).sum();
    let mut block = String::with_capacity(size);
    for (name, value) in headers {
        block.extend(["\n", name.as_str(), ":"]);
        match str::from_utf8(value.as_bytes()) {
            Ok(text) => block.push_str(text),
            Err(_) => block.extend(value.as_bytes().iter().copied().map(char::from)),
        }
    }
    block
}

/// `is_head` says that the request's method was `HEAD`, whose answer states a length it lacks.
pub fn response(head: &ResponseHead, body: Body, is_head: bool) -> Result<Response<Body>, String> {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(head.status)
        .ok()
        .filter(|status| (200..600).contains(&status.as_u16()))
        .ok_or_else(|| format!("RangeError: {} is not a status to answer with", head.status))?;
    *response.headers_mut() = parse(&head.headers)?;
    if !(is_head && http_body::Body::is_end_stream(response.body())) {
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    Ok(response)
}

pub fn request(head: &WireRequest, body: Body) -> Result<Request<Body>, String> {
    let mut request = Request::builder()
        .method(head.method.as_str())
        .uri(head.url.as_str())
        .body(body)
        .map_err(|error| format!("This request cannot be sent: {error}"))?;
    *request.headers_mut() = parse(&head.headers)?;
    // Both follow from the URL and the body, and a request copied from another has the wrong ones.
    request.headers_mut().remove(header::HOST);
    request.headers_mut().remove(header::CONTENT_LENGTH);
    // An HTTP client states no length for an empty body, which many servers answer with a 411.
    if http_body::Body::size_hint(request.body()).exact() == Some(0)
        && !matches!(*request.method(), Method::GET | Method::HEAD)
    {
        request.headers_mut().insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
    }
    Ok(request)
}

fn parse(block: &str) -> Result<HeaderMap, String> {
    let too_large = || format!("RangeError: the headers take up over {} KB", MAX_HEADERS >> 10);
    if block.len() > MAX_HEADERS {
        return Err(too_large());
    }
    let mut headers = HeaderMap::new();
    for (name, value) in block.split('\n').filter_map(|line| line.split_once(':')) {
        let (Ok(name), Ok(value)) =
            (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
        else {
            return Err(format!(
                "TypeError: the header {name:?} has a character that HTTP forbids"
            ));
        };
        if !HOP_BY_HOP.contains(&name) {
            headers.try_append(name, value).map_err(|_| too_large())?;
        }
    }
    Ok(headers)
}
