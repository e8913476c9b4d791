//! The one way in which Cloudflare is stricter than our sandbox about starting a module.

use sigil_base::capability::{Draft, Form};
use sigil_sandbox::{Failure, ScriptError};

use crate::backend::{InvokeError, LocalBackend};

/// Makes each call throw that workerd allows only inside a request. It goes in front of the author's
/// first line, and through `eval`, so that the first frame in the author's file is the author's own.
const AS_ON_CLOUDFLARE: &str = "globalThis.eval(`{ \
    const refuse = () => { throw new TypeError(); }; \
    for (const [holder, ...names] of [[globalThis, 'setTimeout', 'setInterval'], [scheduler, 'wait'], \
        [AbortSignal, 'timeout'], [crypto, 'getRandomValues', 'randomUUID'], \
        [crypto.subtle, 'generateKey'], [Response, 'json', 'redirect']]) \
        for (const name of names) Object.defineProperty(holder, name, { value: refuse }); \
    const isContent = (body) => body != null && !(body instanceof ReadableStream); \
    const bodiless = (type, bodyOf) => new Proxy(type, { construct: (target, args, derived) => \
        isContent(bodyOf(...args)) ? refuse() : Reflect.construct(target, args, derived) }); \
    Response = bodiless(Response, (body) => body); \
    Request = bodiless(Request, (_, init) => init?.body); }`);";

/// Refuses at deploy what Cloudflare would refuse at the upload, when the old version is gone.
pub(super) async fn check(local: &LocalBackend, draft: &Draft) -> Result<(), InvokeError> {
    local.try_start(draft, draft.code.clone()).await?;
    let mut code = draft.code.clone();
    // Its packages start before it does.
    let first = match code.imports.as_mut().and_then(|imports| imports.bundle.as_mut()) {
        Some(bundle) => bundle,
        None if draft.manifest.form == Form::Module && !draft.source.starts_with("#!") => {
            &mut code.javascript
        }
        None => return Ok(()),
    };
    *first = [AS_ON_CLOUDFLARE, first].concat().into();
    match local.try_start(draft, code).await {
        Err(InvokeError::Failed(Failure::Script(error))) => {
            Err(InvokeError::Failed(Failure::Script(ScriptError {
                message:
                    "on Cloudflare, timers, random values and most ways to make a Request or a \
                     Response work only inside the handler, and not as the code or a package is loaded"
                        .into(),
                column: error.column.filter(|_| error.line != Some(1)),
                ..error
            })))
        }
        other => other,
    }
}
