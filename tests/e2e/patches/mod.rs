//! Holds the agent's verdict on patches, and its merged result, to Talos's own code.

mod mutate;
mod stock;
mod talos;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use stand::in_parallel;
use talos::{NEWEST, OTHERS, PINNED, Release};

use crate::harness::*;

/// Each patch as the list of its documents.
type Corpus = Vec<Vec<Value>>;

static CORPUS: LazyLock<Corpus> = LazyLock::new(|| corpus(include_str!("corpus.yaml")));
static NEW_KINDS: LazyLock<Corpus> = LazyLock::new(|| corpus(include_str!("new-kinds.yaml")));

fn corpus(text: &str) -> Corpus {
    let documents_of = |entry: &Value| entry.as_array().cloned().unwrap_or_else(|| vec![entry.clone()]);
    parse(text).items().iter().map(documents_of).collect()
}

static DIFFERENCES: LazyLock<Value> = LazyLock::new(|| parse(include_str!("differences.yaml")));

struct Case {
    release: &'static Release,
    patches: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Comparison {
    BothAccept,
    BothRefuse,
    /// Talos refuses, by a rule that `differences.yaml` lists.
    NotRepeated,
    /// The agent refuses, by a rule that `differences.yaml` lists.
    OurOwnRule,
    Disagree(String),
}

#[test]
fn the_corpus_has_every_kind_that_a_worker_may_have_and_talos_accepts_it() {
    let tables = talos::tables();
    let newest = tables.items().last().unwrap();
    let mut kinds: BTreeSet<&str> = CORPUS.iter().chain(&*NEW_KINDS).flatten().map(kind_of).collect();
    kinds.extend(newest["controlPlaneOnly"].items().iter().map(Typed::text));

    assert_eq!(
        kinds,
        newest["kinds"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect()
    );
    for (release, corpus) in [(&*PINNED, &CORPUS), (&NEWEST[1], &NEW_KINDS)] {
        each_row(corpus.iter(), |patch| {
            release.config_with(&[text_of(patch)]).unwrap();
        });
    }
}

#[test]
fn valid_patches_get_the_verdict_of_the_pinned_minor_and_of_the_newest() {
    let cases: Vec<Case> = NEWEST.iter().chain([&*PINNED]).flat_map(corpus_on).collect();

    assert_both_verdicts_are_common(&assert_agreement(&cases));
}

#[test]
#[ignore = "runs with --all: needs the older minors of Talos"]
fn valid_patches_get_the_verdict_of_each_other_minor() {
    let cases: Vec<Case> = OTHERS.iter().flat_map(corpus_on).collect();

    assert_both_verdicts_are_common(&assert_agreement(&cases));
}

fn corpus_on(release: &'static Release) -> Vec<Case> {
    let case_of = |patch: &Vec<Value>| Case {
        release,
        patches: vec![text_of(patch)],
    };
    CORPUS.iter().chain(&*NEW_KINDS).map(case_of).collect()
}

#[test]
fn each_kind_that_only_a_control_plane_may_have_is_refused_by_both() {
    let tables = talos::tables();
    each_row(tables.items().last().unwrap()["controlPlaneOnly"].items(), |kind| {
        let patches = vec![text_of(&[json!({"apiVersion": "v1alpha1", "kind": kind})])];

        assert!(
            NEWEST[1]
                .config_with(&patches)
                .unwrap_err()
                .contains("only allowed on control plane")
        );
        NEWEST[1]
            .render(&patches, "merged")
            .exits(2)
            .says("is only allowed on a control plane");
    });
}

/// No node ever gets these, since Talos's decoder refuses them.
#[test]
fn what_cannot_be_decoded_is_refused_by_both_and_its_twin_by_neither() {
    let mounts = |second: &str| {
        format!("machine: {{kubelet: {{extraMounts: [&a {{destination: /var/a, options: [bind]}}, {second}]}}}}")
    };
    let labels = |value: &str| format!("machine: {{kubelet: {{extraArgs: {{node-labels: {value}}}}}}}");

    assert_only_the_twin_passes(
        &PINNED,
        mounts("{<<: *a, type: bind}"),
        mounts("{destination: /var/a, options: [bind], type: bind}"),
    );
    assert_only_the_twin_passes(&PINNED, labels("[a=b, c=d]"), labels("'a=b,c=d'"));
    assert_only_the_twin_passes(&NEWEST[0], labels("[[a=b]]"), labels("[a=b, c=d]"));
}

#[test]
#[ignore = "runs with --all: needs the older minors of Talos"]
fn a_negative_size_cannot_be_decoded_by_talos_1_12() {
    let volume = |size: &str| {
        format!("{{apiVersion: v1alpha1, kind: VolumeConfig, name: EPHEMERAL, provisioning: {{maxSize: {size}}}}}")
    };
    let release = OTHERS.iter().find(|release| release.version.starts_with("v1.12"));

    assert_only_the_twin_passes(release.unwrap(), volume("-10GB"), volume("10GB"));
}

#[track_caller]
fn assert_only_the_twin_passes(release: &'static Release, faulty: String, twin: String) {
    let verdict = |patch: String| {
        let patches = vec![patch];
        compare(&Case { release, patches })
    };
    assert_eq!(verdict(faulty), Comparison::BothRefuse);
    assert_eq!(verdict(twin), Comparison::BothAccept);
}

#[test]
fn mutated_patches_get_the_verdict_of_the_pinned_minor() {
    assert_agreement_on_mutations(std::slice::from_ref(&PINNED), &CORPUS, 600);
}

#[test]
fn mutated_patches_get_the_verdict_of_the_newest_minor() {
    assert_agreement_on_mutations(&NEWEST[..1], &CORPUS, 200);
    assert_agreement_on_mutations(&NEWEST[1..], &NEW_KINDS, 400);
}

/// Fewer for each, since the older ones refuse most kinds outright.
#[test]
#[ignore = "runs with --all: needs the older minors of Talos"]
fn mutated_patches_get_the_verdict_of_each_other_minor() {
    assert_agreement_on_mutations(&OTHERS, &CORPUS, 600);
}

/// Set `PATCH_SEED` and `PATCH_CASES` to search further.
fn assert_agreement_on_mutations(releases: &'static [Release], corpus: &Corpus, count: u64) {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = Rng::with_seed(setting("PATCH_SEED", 1));
    let cases: Vec<Case> = (0..setting("PATCH_CASES", count))
        .map(|_| mutated_case(releases, corpus, &mut random))
        .collect();
    assert_both_verdicts_are_common(&assert_agreement(&cases));
}

fn mutated_case(releases: &'static [Release], corpus: &Corpus, random: &mut Rng) -> Case {
    let release = random.choice(releases);
    let original = random.choice(corpus).unwrap();
    let other = random.choice(corpus).unwrap();
    let mutated = mutate::mutate(original, other, random);
    let patches = match random.u8(0..6) {
        0 | 1 => vec![original, &mutated],
        2 => vec![other, &mutated],
        _ => vec![&mutated],
    };
    Case {
        release: release.unwrap(),
        patches: patches.into_iter().map(|patch| text_of(patch)).collect(),
    }
}

fn kind_of(document: &Value) -> &str {
    document["kind"].as_str().unwrap_or("v1alpha1")
}

/// In YAML's flow style, which is JSON.
fn text_of(documents: &[Value]) -> String {
    let texts: Vec<String> = documents.iter().map(|document| format!("---\n{document}\n")).collect();
    texts.concat()
}

fn assert_agreement(cases: &[Case]) -> Vec<Comparison> {
    let comparisons = in_parallel(cases, 2, compare);
    let mut disagreements = Vec::new();
    for (case, comparison) in cases.iter().zip(&comparisons) {
        if let Comparison::Disagree(how) = comparison {
            let version = &case.release.version;
            disagreements.push(format!("on {version}, {how}\n{}", case.patches.concat()));
        }
    }
    let count = |wanted: Comparison| comparisons.iter().filter(|found| **found == wanted).count();
    let accepted = count(Comparison::BothAccept);
    let refused = count(Comparison::BothRefuse);
    let not_repeated = count(Comparison::NotRepeated);
    let ours = count(Comparison::OurOwnRule);
    println!("both accept {accepted}, both refuse {refused}, only Talos refuses {not_repeated}, only the agent {ours}");

    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    comparisons
}

#[track_caller]
fn assert_both_verdicts_are_common(comparisons: &[Comparison]) {
    for verdict in [Comparison::BothAccept, Comparison::BothRefuse] {
        let count = comparisons.iter().filter(|found| **found == verdict).count();
        assert!(count > comparisons.len() / 10, "too few cases of {verdict:?}");
    }
}

fn compare(case: &Case) -> Comparison {
    let theirs = case.release.config_with(&case.patches);
    let ours = case.release.render(&case.patches, "merged");
    match (theirs, ours.code) {
        (Err(_), Some(2)) => Comparison::BothRefuse,
        (Err(refusal), Some(0)) if is_listed("notRepeated", &refusal) => Comparison::NotRepeated,
        (Err(refusal), Some(0)) => Comparison::Disagree(format!("only Talos refuses: {refusal}")),
        (Ok(config), Some(0)) => compare_merged(case.release, &config, &ours.stdout),
        (Ok(_), Some(2)) if has_only_our_own_errors(&ours.stderr) => Comparison::OurOwnRule,
        _ => Comparison::Disagree(format!("the agent fails: {}", ours.stderr)),
    }
}

fn compare_merged(release: &Release, theirs: &str, ours: &str) -> Comparison {
    // Talos spells both, so that only their meaning is compared.
    let theirs = release.merge(theirs, &[]).unwrap();
    let ours = match release.merge(ours, &[]) {
        Ok(config) => config,
        Err(refusal) => return Comparison::Disagree(format!("Talos cannot read the merged config: {refusal}")),
    };
    if ours == theirs {
        return Comparison::BothAccept;
    }
    let only_in = |one: &str, other: &str| -> Vec<String> {
        let lines = one.lines().filter(|line| !other.lines().any(|found| found == *line));
        lines.map(str::to_owned).collect()
    };
    let missing = only_in(&theirs, &ours);
    let extra = only_in(&ours, &theirs);
    Comparison::Disagree(format!("the merged config lacks {missing:?}, and has {extra:?}"))
}

fn has_only_our_own_errors(log: &str) -> bool {
    let mut errors = log.lines().filter(|line| line.contains(" ERROR "));
    errors.all(|error| is_listed("ourOwn", error))
}

fn is_listed(list: &str, message: &str) -> bool {
    DIFFERENCES[list]
        .items()
        .iter()
        .any(|words| message.contains(words.text()))
}
