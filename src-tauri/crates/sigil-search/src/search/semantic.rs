//! Search by meaning: each capability's vector, made in the background, against the query's.

mod indexer;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use sigil_api::wire::SearchView;
use sigil_base::capability::Version;
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_base::home::Home;
use sigil_store::catalog::Catalog;

use super::Hit;
use crate::bert::{Bert, Choice, Purpose};

/// Everything is a little like everything else, so only the nearest count as matches.
const MOST_MATCHES: usize = 100;

static PURPOSE: Purpose = Purpose {
    name: "search model",
    section: "search",
    mode: sigil_bert::EMBEDDER_MODE,
    kind: "a BERT sentence model",
    choose: |config| Choice {
        is_wanted: config.search.meaning,
        model: &config.search.model,
        hub: config.search.hub.as_ref(),
        folder: config.search.folder.as_deref(),
    },
};

/// Of unit length. Empty for a text that the model cannot read.
pub(super) type Vector = Arc<[f32]>;

pub struct SemanticIndex {
    pub model: Bert,
    /// By the version's serial. Empty unless they are the running model's.
    vectors: RwLock<HashMap<u64, Vector>>,
    file: PathBuf,
    catalog: Arc<Catalog>,
    settings: Settings,
    clock: Clock,
}

impl SemanticIndex {
    pub fn new(
        home: &Home,
        program: PathBuf,
        catalog: Arc<Catalog>,
        settings: Settings,
        clock: Clock,
    ) -> Self {
        let model = Bert::new(&PURPOSE, home.path(), program, settings.clone(), clock.clone());
        let vectors = RwLock::default();
        let file = home.vector_file();
        Self { model, vectors, file, catalog, settings, clock }
    }

    pub fn view(&self) -> SearchView {
        let shown = self.shown();
        let vectors = self.vectors.read();
        let indexed = shown.iter().filter(|version| vectors.contains_key(&version.serial)).count();
        SearchView { meaning: self.model.view(), indexed, capabilities: shown.len() }
    }

    /// `None` if the model has nothing to say in time, and the words have to do.
    pub(super) async fn matches(
        &self,
        query: &str,
        candidates: &[Arc<Version>],
    ) -> Option<Vec<Hit>> {
        if self.vectors.read().is_empty() {
            return None;
        }
        let config = self.settings.load_full();
        let asked = self.clock.within(config.search.timeout.0, self.model.ask(query.to_owned()));
        let wanted = asked.await?.ok().filter(|vector| !vector.is_empty())?;
        let least = config.search.min_similarity.0 as f32 / 100.0;
        let vectors = self.vectors.read();
        let hit = |(candidate, version): (usize, &Arc<Version>)| {
            let score = cosine(&wanted, vectors.get(&version.serial)?).min(1.0);
            (score > least).then_some(Hit { candidate, score })
        };
        let mut hits: Vec<_> = candidates.iter().enumerate().filter_map(hit).collect();
        let name = |hit: &Hit| candidates[hit.candidate].id.as_str();
        hits.sort_unstable_by(|a, b| {
            b.score.total_cmp(&a.score).then_with(|| name(a).cmp(name(b)))
        });
        hits.truncate(MOST_MATCHES);
        Some(hits)
    }

    pub(super) fn vector_of(&self, version: &Version) -> Option<Vector> {
        self.vectors.read().get(&version.serial).filter(|vector| !vector.is_empty()).cloned()
    }

    fn shown(&self) -> Vec<Arc<Version>> {
        let all = self.catalog.all_with_tools(self.clock.wall());
        all.iter().filter_map(|capability| capability.shown().cloned()).collect()
    }
}

/// Of two unit vectors; 0 if they are not of one model.
pub(super) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    if a.len() != b.len() {
        return 0.0;
    }
    // Separate sums are what lets the compiler use vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let sums = a.iter().zip(b).fold([0.0; 8], |sums: [f32; 8], (a, b)| {
        std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane])
    });
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
