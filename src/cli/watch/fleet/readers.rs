//! Tells which pools a change of an object is news for. It keeps names and resource versions, and no object.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use tokio::time::Instant;

use crate::support::kinds::{Kind, Target};

/// An object's resource version, or `None` if it is missing.
pub type Version = Option<String>;

/// What each pool's last run read.
#[derive(Default)]
pub struct Readers {
    by_object: HashMap<Rc<Target>, HashMap<Rc<Target>, Version>>,
    by_pool: HashMap<Rc<Target>, Vec<Rc<Target>>>,
    /// When each run that is under way began.
    running: HashMap<Target, Instant>,
    /// The changes since the oldest of those began. What a run reads is known only at its end.
    recent: VecDeque<(Instant, Target, Version)>,
}

impl Readers {
    /// Returns the pools for which this version of the object is news.
    pub fn changed(&mut self, object: &Target, version: &Version) -> Vec<Target> {
        if !self.running.is_empty() {
            self.recent.push_back((Instant::now(), object.clone(), version.clone()));
        }
        let readers = self.by_object.get(object).into_iter().flatten();
        let outdated = readers.filter(|(pool, seen)| is_news(version, seen) && !self.running.contains_key(&***pool));
        outdated.map(|(pool, _)| Target::clone(pool)).collect()
    }

    /// Each object of this kind that some pool has read.
    pub fn objects_of(&self, kind: &Kind) -> Vec<Target> {
        let objects = self.by_object.keys().filter(|object| object.kind == kind);
        objects.map(|object| Target::clone(object)).collect()
    }

    /// Call before a run reads anything.
    pub fn begin(&mut self, pool: &Target) {
        self.running.insert(pool.clone(), Instant::now());
    }

    /// Notes what the run has `seen`, and returns whether any of that has changed meanwhile.
    pub fn end(&mut self, pool: &Target, seen: HashMap<Target, Version>) -> bool {
        let began = self.running.remove(pool);
        let meanwhile = self.recent.iter().rev().take_while(|(time, ..)| Some(*time) >= began);
        let mut latest = HashMap::new();
        for (_, object, version) in meanwhile.filter(|(_, object, _)| seen.contains_key(object)) {
            latest.entry(object).or_insert(version);
        }
        let has_news = latest
            .into_iter()
            .any(|(object, version)| is_news(version, &seen[object]));

        let oldest = self.running.values().min().copied().unwrap_or_else(Instant::now);
        self.recent
            .drain(..self.recent.partition_point(|(time, ..)| *time < oldest));

        self.forget(pool);
        let pool = Rc::new(pool.clone());
        for (object, version) in seen {
            let entry = self.by_object.entry(Rc::new(object));
            self.by_pool
                .entry(Rc::clone(&pool))
                .or_default()
                .push(Rc::clone(entry.key()));
            entry.or_default().insert(Rc::clone(&pool), version);
        }
        has_news
    }

    /// For a pool that is no longer served.
    pub fn forget(&mut self, pool: &Target) {
        for object in self.by_pool.remove(pool).unwrap_or_default() {
            if let Some(readers) = self.by_object.get_mut(&object) {
                readers.remove(pool);
                if readers.is_empty() {
                    self.by_object.remove(&object);
                }
            }
        }
    }
}

/// A watch may lag behind a run's reads and writes, and then tells of versions that the run has long passed.
fn is_news(watched: &Version, seen: &Version) -> bool {
    let number = |version: &Version| version.as_ref()?.parse::<u64>().ok();
    match (number(watched), number(seen)) {
        (Some(watched), Some(seen)) => watched > seen,
        _ => watched != seen,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::kinds;

    #[test]
    fn a_change_during_a_run_is_news_at_its_end_unless_the_run_saw_it() {
        let pool = kinds::MACHINE_DEPLOYMENT.named("a", "pool");
        let secret = kinds::SECRET.named("a", "ca");
        let mut readers = Readers::default();
        let mut run_that_sees = |seen: &str, changes: &[Version]| {
            readers.begin(&pool);
            for version in changes {
                assert_eq!(readers.changed(&secret, version), []);
            }
            readers.end(&pool, HashMap::from([(secret.clone(), Some(seen.into()))]))
        };

        assert!(run_that_sees("1", &[Some("2".into())]));
        assert!(!run_that_sees("4", &[None, Some("4".into())]));

        assert_eq!(readers.changed(&secret, &Some("3".into())), []);
        assert_eq!(readers.changed(&secret, &Some("4".into())), []);
        assert_eq!(readers.changed(&secret, &None), std::slice::from_ref(&pool));
        readers.forget(&pool);
        assert!(readers.by_object.is_empty() && readers.recent.is_empty());
    }
}
