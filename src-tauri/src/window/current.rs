//! Which window is the app's own, from the request for it until it is told to close.
//!
//! Tauri's list of windows cannot say. A window stays on it for a while after it has left the screen,
//! and for ever if it is closed before the thread that made it has listed it. So no label is used twice.

#[derive(Default)]
pub struct Current {
    label: Option<String>,
    made: u64,
}

/// What a request for the window comes to, with that window's label.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Make(String),
    Raise(String),
}

impl Current {
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    pub fn request(&mut self) -> Step {
        match &self.label {
            Some(label) => Step::Raise(label.clone()),
            None => {
                self.made += 1;
                // tauri.conf.json gives the page its commands by this prefix.
                Step::Make(self.label.insert(format!("main-{}", self.made)).clone())
            }
        }
    }

    pub fn release(&mut self, label: &str) {
        self.label.take_if(|current| current == label);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_requests_make_one_window() {
        let mut current = Current::default();
        assert_eq!(current.request(), Step::Make("main-1".into()));
        assert_eq!(current.request(), Step::Raise("main-1".into()));
    }

    #[test]
    fn a_request_while_a_window_closes_makes_another_which_outlasts_it() {
        let mut current = Current::default();
        current.request();
        current.release("main-1");
        assert_eq!(current.label(), None);

        assert_eq!(current.request(), Step::Make("main-2".into()));
        current.release("main-1");
        assert_eq!(current.label(), Some("main-2"));
    }
}
