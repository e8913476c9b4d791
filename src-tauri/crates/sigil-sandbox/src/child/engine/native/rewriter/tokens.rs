//! What a script is told of each kind of token, and the changes that it may make.

use lol_html::HandlerResult;
use lol_html::html_content::{
    Comment, ContentType, Doctype, DocumentEnd, Element, EndTag, SourceLocation, TextChunk,
};

/// A method that the script called. For content, `second` says whether that is `html`.
pub struct Edit {
    pub method: String,
    pub first: String,
    pub second: String,
}

impl Edit {
    fn content_type(&self) -> ContentType {
        if self.second == "html" { ContentType::Html } else { ContentType::Text }
    }
}

pub trait Token {
    /// First where it lies, by which the script's side knows a token that several handlers see.
    fn describe(&self) -> Vec<Option<String>>;

    fn apply(&mut self, edit: &Edit) -> HandlerResult;
}

fn fields(place: &SourceLocation, rest: impl IntoIterator<Item = String>) -> Vec<Option<String>> {
    [format!("{:?}", place.bytes())].into_iter().chain(rest).map(Some).collect()
}

/// The changes that all content allows. `lol_html` has no trait for them.
macro_rules! apply_to_content {
    ($token:expr, $edit:expr) => {
        match &*$edit.method {
            "before" => $token.before(&$edit.first, $edit.content_type()),
            "after" => $token.after(&$edit.first, $edit.content_type()),
            "replace" => $token.replace(&$edit.first, $edit.content_type()),
            _ => $token.remove(),
        }
    };
}

impl Token for Element<'_, '_> {
    fn describe(&self) -> Vec<Option<String>> {
        let head =
            [self.tag_name(), self.namespace_uri().to_owned(), self.can_have_content().to_string()];
        let attributes = self.attributes().iter().flat_map(|it| [it.name(), it.value()]);
        fields(&self.source_location(), head.into_iter().chain(attributes))
    }

    fn apply(&mut self, edit: &Edit) -> HandlerResult {
        match &*edit.method {
            "rename" => self.set_tag_name(&edit.first)?,
            "setAttribute" => self.set_attribute(&edit.first, &edit.second)?,
            "removeAttribute" => self.remove_attribute(&edit.first),
            "prepend" => self.prepend(&edit.first, edit.content_type()),
            "append" => self.append(&edit.first, edit.content_type()),
            "setInnerContent" => self.set_inner_content(&edit.first, edit.content_type()),
            "removeAndKeepContent" => self.remove_and_keep_content(),
            _ => apply_to_content!(self, edit),
        }
        Ok(())
    }
}

impl Token for EndTag<'_> {
    fn describe(&self) -> Vec<Option<String>> {
        fields(&self.source_location(), [self.name()])
    }

    fn apply(&mut self, edit: &Edit) -> HandlerResult {
        match &*edit.method {
            "rename" => self.set_name(&edit.first),
            _ => apply_to_content!(self, edit),
        }
        Ok(())
    }
}

impl Token for Comment<'_> {
    fn describe(&self) -> Vec<Option<String>> {
        fields(&self.source_location(), [self.text()])
    }

    fn apply(&mut self, edit: &Edit) -> HandlerResult {
        match &*edit.method {
            "setText" => self.set_text(&edit.first)?,
            _ => apply_to_content!(self, edit),
        }
        Ok(())
    }
}

impl Token for TextChunk<'_> {
    fn describe(&self) -> Vec<Option<String>> {
        fields(
            &self.source_location(),
            [self.as_str().to_owned(), self.last_in_text_node().to_string()],
        )
    }

    fn apply(&mut self, edit: &Edit) -> HandlerResult {
        apply_to_content!(self, edit);
        Ok(())
    }
}

impl Token for Doctype<'_> {
    fn describe(&self) -> Vec<Option<String>> {
        vec![None, self.name(), self.public_id(), self.system_id()]
    }

    fn apply(&mut self, _: &Edit) -> HandlerResult {
        Ok(())
    }
}

impl Token for DocumentEnd<'_> {
    fn describe(&self) -> Vec<Option<String>> {
        vec![None]
    }

    fn apply(&mut self, edit: &Edit) -> HandlerResult {
        self.append(&edit.first, edit.content_type());
        Ok(())
    }
}
