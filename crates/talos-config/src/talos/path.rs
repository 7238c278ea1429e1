//! A place inside a document.

/// The steps from the document's root.
#[derive(Clone, Debug, Default)]
pub struct Path(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

impl Path {
    /// The place that these keys lead to.
    pub fn of_keys(keys: &[impl AsRef<str>]) -> Self {
        Self(keys.iter().map(|key| Step::Key(key.as_ref().to_owned())).collect())
    }

    /// An entry of the map here.
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    /// An item of the list here.
    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        let mut path = self.clone();
        path.0.push(step);
        path
    }

    /// How many steps it has.
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Whether its last step is this key.
    pub fn ends_with(&self, key: &str) -> bool {
        matches!(self.0.last(), Some(Step::Key(last)) if last == key)
    }

    /// The keys down to the first list, whose indexes differ between a patch and the merged config.
    pub fn keys_before_any_list(&self) -> Vec<&str> {
        let keys = self.0.iter().map_while(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        keys.collect()
    }

    /// As a message names it, behind the key of its document. That is empty for a document that no file gave.
    pub fn under(&self, document_key: &str) -> String {
        let mut text = document_key.to_owned();
        for step in &self.0 {
            text = match step {
                Step::Key(key) if text.is_empty() => key.clone(),
                Step::Key(key) => format!("{text}.{key}"),
                Step::Index(index) => format!("{text}[{index}]"),
            };
        }
        text
    }
}
