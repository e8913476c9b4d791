//! How agents find capabilities.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sigil_api::values::{Count, Span};

use super::{BaseUrl, ModelName};

section!(SearchConfig {
    meaning: bool = false,
    model: ModelName = ModelName("sentence-transformers/all-MiniLM-L6-v2".into()),
    hub: Option<BaseUrl> = None,
    folder: Option<PathBuf> = None,
    min_similarity: Count<0, 100> = Count(20),
    timeout: Span = Span::seconds(1),
});
