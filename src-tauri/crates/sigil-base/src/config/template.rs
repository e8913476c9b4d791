//! A text in the settings that may name keys, as in `Bearer ${secret:TRACKER}`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::SecretRef;

/// `secret:NAME` and `env:NAME` stand for a whole value, and within `${…}` for a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Template(pub String);

impl Template {
    pub fn references(&self) -> impl Iterator<Item = SecretRef> {
        self.parts().into_iter().filter_map(|(_, reference)| reference)
    }

    /// With each reference replaced by its value.
    pub fn fill(&self, value_of: impl Fn(&SecretRef) -> String) -> String {
        let part = |(text, reference): (&str, Option<SecretRef>)| {
            reference.map_or_else(|| text.to_owned(), |it| value_of(&it))
        };
        self.parts().into_iter().map(part).collect()
    }

    fn parts(&self) -> Vec<(&str, Option<SecretRef>)> {
        let read = |text: &str| SecretRef::try_from(Value::from(text)).ok();
        if let Some(whole) = read(&self.0) {
            return vec![(&self.0, Some(whole))];
        }
        let mut parts = Vec::new();
        let mut rest = &*self.0;
        while let Some((before, after)) = rest.split_once("${") {
            parts.push((before, None));
            let found = after.split_once('}').and_then(|(name, tail)| Some((read(name)?, tail)));
            rest = found.as_ref().map_or(after, |(_, tail)| tail);
            parts.push(("${", found.map(|(reference, _)| reference)));
        }
        parts.push((rest, None));
        parts
    }
}

/// YAML reads `8080` and `true` as what they look like.
impl TryFrom<Value> for Template {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) if text.contains('\0') => Err("it holds a zero byte"),
            Value::String(text) => Ok(Self(text)),
            Value::Bool(flag) => Ok(Self(flag.to_string())),
            Value::Number(number) if !number.is_f64() => Ok(Self(number.to_string())),
            _ => Err("expected a text; put it in quotes"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_are_filled_in() {
        for (text, filled) in [
            ("secret:A", "<secret:A>"),
            ("Bearer ${secret:A}${env:B}!", "Bearer <secret:A><env:B>!"),
            ("echo ${HOME} ${ ${secret:A} ${secret:", "echo ${HOME} ${ <secret:A> ${secret:"),
            ("my secret:A", "my secret:A"),
        ] {
            assert_eq!(Template(text.into()).fill(|it| format!("<{it}>")), filled);
        }
    }
}
