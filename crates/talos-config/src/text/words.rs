//! Words several values for a message.

/// With commas between them.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(", ")
}

/// As [`list`], but of more than `most` the rest are only counted.
pub fn some_of(items: &[String], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", list(first), rest.len()),
        _ => list(items),
    }
}
