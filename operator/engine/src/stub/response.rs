//! Chooses an HTTP stub's response, and fills it in.

use anyhow::Result;
use collider_api::placeholders::{MessageValues, expand};
use collider_api::{StubResponse, path_matches};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response};

/// It fails only on what validation refuses.
pub fn respond(
    responses: &[StubResponse],
    method: &str,
    path: &str,
    values: &MessageValues,
) -> Result<Response<String>> {
    let fits = |response: &&StubResponse| {
        let has_path = |p: &str| expand(p, values).is_ok_and(|p| path_matches(&p, path));
        (response.method.as_deref()).is_none_or(|wanted| wanted.eq_ignore_ascii_case(method))
            && response.path.as_deref().is_none_or(has_path)
    };
    let fallback = StubResponse::default();
    let chosen = responses.iter().find(fits).unwrap_or(&fallback);
    let mut response = Response::builder().status(chosen.status.unwrap_or(200));
    for (name, value) in &chosen.headers {
        response = response.header(name, expand(value, values)?);
    }
    let mut response = response.body(expand(chosen.body.as_deref().unwrap_or("{}"), values)?)?;
    let json = HeaderValue::from_static("application/json");
    response.headers_mut().entry(CONTENT_TYPE).or_insert(json);
    Ok(response)
}
