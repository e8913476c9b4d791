//! What `node:crypto` needs beyond the functions of Web Crypto. A failure gives nothing.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::{Ctx, Function, IntoJs, Result, Value};
use sigil_crypto::aes::{self, Direction, Mode};
use sigil_crypto::{Digester, rsa};

use super::buffer::reserve;
use crate::child::engine::Shared;
use crate::child::engine::native::{Natives, crypto, key_pairs};
use crate::child::engine::values::{Binary, Data};

/// No less than the state of any digest.
const DIGESTER_SIZE: usize = 1 << 10;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    crypto::define_secret_keys(natives)?;
    key_pairs::define(natives)?;
    natives.add_with("digester", |shared| {
        move |ctx: Ctx<'js>, name: String, key: Option<Data<'js>>| {
            let digester = match key {
                Some(key) => key.with(|key| Digester::new(&name, Some(key))),
                None => Digester::new(&name, None),
            };
            digester.map(|digester| handle(ctx, shared.clone(), digester)).transpose()
        }
    })?;
    natives.add_with("scrypt", |shared| {
        move |password: Data<'js>,
              salt: Data<'js>,
              log_cost: u8,
              size: u32,
              parallel: u32,
              length| {
            let blocks = 2_usize.saturating_pow(log_cost.into()).saturating_add(parallel as usize);
            let memory = blocks.checked_mul(128 * size as usize)?.min(isize::MAX as usize);
            let _charge = reserve(&shared, memory).ok()?;
            let cost = (log_cost, size, parallel);
            crypto::derive(&shared, length, |output| {
                password.with(|key| salt.with(|salt| sigil_crypto::scrypt(key, salt, cost, output)))
            })
        }
    })?;
    natives.add_with("aesPart", |shared| {
        move |key: Data<'js>, name: String, iv: Data<'js>, offset, encrypt, data: Data<'js>| {
            let direction = if encrypt { Direction::Encrypt } else { Direction::Decrypt };
            let _charge = reserve(&shared, data.with(<[u8]>::len)).ok()?;
            iv.with(|iv| {
                let mode = match &*name {
                    "cbc" => Mode::CbcPart { iv },
                    "ctr" => Mode::CtrPart { counter: iv, offset },
                    "gcm" => Mode::GcmPart { iv, offset },
                    _ => Mode::Ecb,
                };
                key.with(|key| data.with(|data| aes::apply(key, &mode, direction, data)))
                    .map(Binary)
            })
        }
    })?;
    natives.add("encryptPkcs1", |key: Data<'js>, data: Data<'js>| {
        key.with(|key| data.with(|data| rsa::encrypt_pkcs1(key, data))).map(Binary)
    })
}

/// A function that takes the next piece. Given `true` it gives a copy of itself, and `false` the digest.
fn handle<'js>(ctx: Ctx<'js>, shared: Rc<Shared>, digester: Digester) -> Result<Function<'js>> {
    let held = (RefCell::new(digester), reserve(&shared, DIGESTER_SIZE)?);
    Function::new(ctx, move |ctx: Ctx<'js>, argument: Value<'js>| {
        let (digester, _charge) = &held;
        match argument.as_bool() {
            Some(true) => {
                let copy = digester.borrow().clone();
                handle(ctx.clone(), shared.clone(), copy).into_js(&ctx)
            }
            Some(false) => Binary(digester.borrow().digest()).into_js(&ctx),
            None => {
                argument.get::<Data>()?.with(|it| digester.borrow_mut().update(it));
                Ok(Value::new_undefined(ctx))
            }
        }
    })
}
