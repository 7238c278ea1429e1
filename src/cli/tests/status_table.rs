use crate::cli::status::Row;
use crate::cli::status_table::{for_pipe, for_terminal};

fn without_template(namespace: &str, name: &str) -> Row {
    Row {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        can_scale: Some(false),
        cause: Some(format!("TalosConfigTemplate {namespace}/{name} is missing")),
        fix: Some("run apply".to_owned()),
        ..Row::default()
    }
}

/// Run by hand, these tests have a terminal, and so get colours.
fn plain(text: &str) -> String {
    let colours = regex_lite::Regex::new("\x1b\\[\\d+m").unwrap();
    colours.replace_all(text, "").into_owned()
}

#[test]
fn a_pipe_gets_one_line_for_each_pool() {
    let expected = "\
NAMESPACE  NAME  CAN SCALE  TEMPLATE  READY  OUTDATED  CAUSE
a          md0   no         unknown   ?      ?         TalosConfigTemplate a/md0 is missing
";
    assert_eq!(for_pipe(&[without_template("a", "md0")]), expected);
}

#[test]
fn a_cause_that_many_pools_share_is_one_paragraph() {
    let mut rows: Vec<Row> = (0..200)
        .map(|number| without_template(&format!("tenant-{number}"), &format!("pool-{number}")))
        .collect();
    rows[7].cause = Some("another cause".to_owned());

    let text = plain(&for_terminal(&rows, true, 80));

    let paragraphs: Vec<&str> = text.split("\n\n").collect();
    assert_eq!(paragraphs.len(), 3);
    assert!(paragraphs[1].starts_with("cause: TalosConfigTemplate <namespace>/<name> is missing\nfix:   run apply\n"));
    assert_eq!(paragraphs[1].matches("/pool-").count(), 199);
    assert_eq!(
        paragraphs[2],
        "cause: another cause\nfix:   run apply\npools: tenant-7/pool-7\n"
    );
}

#[test]
fn every_line_fits_however_long_the_names() {
    let rows = [
        without_template(&"n".repeat(63), &"p".repeat(63)),
        without_template("a", "md0"),
    ];
    for width in 20..200 {
        let text = plain(&for_terminal(&rows, true, width));
        assert!(text.lines().all(|line| line.len() <= width), "at {width}:\n{text}");
    }
}
