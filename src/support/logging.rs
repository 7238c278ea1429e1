//! Logs to stderr, one scrubbed line an event.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use serde_json::Value;
use tracing::{Level, Span};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::layer::{Layer, SubscriberExt};

use crate::support::kinds::Target;
use crate::support::{secrets, terminal};

/// How each line of the log is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Sends this process's log, and any panic, to stderr.
pub fn init(format: LogFormat) {
    let wanted = wanted_levels();
    // Dependencies log whole response bodies, Secrets included, so no RUST_LOG turns them on.
    let only_ours = filter_fn(move |metadata| {
        let is_ours = metadata.target().starts_with(env!("CARGO_CRATE_NAME"));
        // A run that fails always says why.
        let is_essential = metadata.is_span() || *metadata.level() == Level::ERROR;
        is_ours && (is_essential || wanted.would_enable(metadata.target(), metadata.level()))
    });
    let lines = tracing_subscriber::fmt::layer()
        .with_timer(write_time as fn(&mut Writer<'_>) -> fmt::Result)
        .with_target(false)
        // The writer escapes control characters, after it has looked for secrets that hold some.
        .with_ansi_sanitization(false)
        .with_writer(move || ScrubbedStderr { format });
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let subscriber = tracing_subscriber::registry().with(lines.with_filter(only_ours));
    let _ = tracing::subscriber::set_global_default(subscriber);
    std::panic::set_hook(Box::new(|panic| tracing::error!("this is a bug: {panic}")));
}

/// Names the pool on every line that is logged inside the span.
pub fn pool_span(deployment: &Target) -> Span {
    let pool = format!("{}/{}", deployment.namespace, deployment.name);
    // Never nested, so that a line names its pool once.
    tracing::info_span!(parent: None, "run", pool = %pool)
}

/// A setting that names only other crates leaves ours at the default.
fn wanted_levels() -> Targets {
    let setting = std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty());
    let levels: Targets = setting.and_then(|text| text.parse().ok()).unwrap_or_default();
    match levels.default_level() {
        Some(_) => levels,
        None => levels.with_default(Level::INFO),
    }
}

fn write_time(writer: &mut Writer<'_>) -> fmt::Result {
    write!(writer, "{:.3}", jiff::Timestamp::now())
}

/// The layers hand over each event whole, in one write.
struct ScrubbedStderr {
    format: LogFormat,
}

impl Write for ScrubbedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut line = scrubbed_line(self.format, &String::from_utf8_lossy(event));
        if self.format == LogFormat::Text && io::stderr().is_terminal() {
            line = terminal::paragraph("", &line, terminal::width());
        }
        line.push('\n');
        // A closed stderr must not end the process in the middle of a replace.
        let _ = io::stderr().write_all(line.as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn scrubbed_line(format: LogFormat, event: &str) -> String {
    let event = event.strip_suffix('\n').unwrap_or(event);
    if format == LogFormat::Json
        && let Ok(Value::Object(mut fields)) = serde_json::from_str(event)
    {
        // `time` is the released name, which the layer cannot be told.
        if let Some(time) = fields.shift_remove("timestamp") {
            fields.shift_insert(0, "time".to_owned(), time);
        }
        let mut line = Value::Object(fields);
        scrub_texts(&mut line);
        return line.to_string();
    }
    secrets::printable(event)
}

/// Text by text, since a mask that spanned two fields would break the JSON.
fn scrub_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::scrub(text),
        Value::Object(fields) => {
            for field in fields.values_mut() {
                scrub_texts(field);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_field_of_a_json_line_is_kept_and_scrubbed() {
        secrets::register("logged\"secret");
        let event = json!({
            "timestamp": "now",
            "message": "http://host",
            "contact": "a@b",
            "span": {"pool": "logged\"secret"},
        });
        let line = scrubbed_line(LogFormat::Json, &format!("{event}\n"));
        let expected = json!({"time": "now", "message": "http://host", "contact": "a@b", "span": {"pool": "***"}});
        assert_eq!(line, expected.to_string());
    }

    #[test]
    fn a_text_line_is_scrubbed_and_stays_one_line() {
        secrets::register("logged\nsecret");
        let line = scrubbed_line(LogFormat::Text, "a logged\nsecret\nb field=1\n");
        assert_eq!(line, r"a ***\nb field=1");
    }
}
