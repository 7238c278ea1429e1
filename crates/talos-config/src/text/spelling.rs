//! Finds the name that a misspelt one was meant to be.

/// The nearest candidate, if it is one slip away, or two for a long name.
pub fn likely_meant<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name = normalize(name);
    let allowed_slips = if name.len() < 9 { 1 } else { 2 };
    let mut near = Vec::new();
    for candidate in candidates {
        let slips = strsim::osa_distance(&name, &normalize(candidate));
        if slips <= allowed_slips {
            near.push((slips, *candidate));
        }
    }
    let (_, nearest) = near.into_iter().min()?;
    Some(nearest)
}

/// Makes `node_labels`, `node-labels` and `nodeLabels` the same.
fn normalize(name: &str) -> String {
    name.trim_end().to_lowercase().replace(['-', '_'], "")
}
