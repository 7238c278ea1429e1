//! Logs to stderr, one scrubbed line an event.

use std::fmt::Debug;
use std::io::Write;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::secrets;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

pub fn init(format: LogFormat) {
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|text| !text.is_empty())
        .and_then(|text| text.parse().ok());
    let wanted: Targets = wanted.unwrap_or_else(|| Targets::new().with_default(Level::INFO));
    // Dependencies log whole response bodies, Secrets included, so no RUST_LOG turns them on.
    let ours = filter_fn(move |event| {
        event.target().starts_with(env!("CARGO_CRATE_NAME")) && wanted.would_enable(event.target(), event.level())
    });
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(format.with_filter(ours)));
    std::panic::set_hook(Box::new(|panic| tracing::error!("this is a bug: {panic}")));
}

impl<S: Subscriber> Layer<S> for LogFormat {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| message = format!("{value:?}"));
        let (time, level) = (
            format!("{:.3}", jiff::Timestamp::now()),
            event.metadata().level().as_str(),
        );
        let line = match self {
            Self::Text => format!("{time} {level:>5} {}\n", secrets::printable(&message)),
            Self::Json => {
                format!(
                    "{}\n",
                    serde_json::json!({"time": time, "level": level, "message": secrets::scrub(&message)})
                )
            }
        };
        // A closed stderr must not end the process in the middle of a replace.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
