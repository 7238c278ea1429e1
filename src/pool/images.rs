//! The images of the kubelet and of the installer. A key changes its own part of an image, and keeps the rest.

use talos_config::settings::{self, KUBELET_IMAGE};
use talos_config::talos::Patch;
use talos_config::version::{TABLES, Version};

use super::Pool;
use super::file::PoolFile;
use crate::pool::scalars::{Repository, Schematic};

/// The builds of Talos's kubelet image that every release has.
const KUBELET_VARIANTS: [&str; 2] = ["-slim", "-fat"];

/// The kubelet that a pool's workers run.
#[derive(Clone, Debug)]
pub struct Kubelet {
    pub version: Version,
    /// What gives that version, as messages name it.
    pub setting: &'static str,
    /// Releases up to 0.2.0 did not heed that setting, so a template of theirs may differ without any upgrade.
    pub was_ignored: bool,
}

impl Pool {
    /// `None` if the pool's files leave the version to the cluster.
    pub fn kubelet(&self) -> Option<Kubelet> {
        let file = &self.file;
        let kubelet = |version: Version, setting: &'static str| Kubelet {
            version,
            setting,
            was_ignored: false,
        };

        let mut documents = self.patches.iter().flat_map(Patch::documents).rev();
        let patched_image = documents.find_map(|document| settings::given_by(document, &KUBELET_IMAGE).as_str());
        if let Some(version) = patched_image.and_then(Version::of_image) {
            return Some(kubelet(version, "the kubelet's image in talos.patches"));
        }

        let own_config = self.machine_config.as_ref();
        let own_image = own_config.and_then(|own| own.kubelet_image.as_deref());
        let of_own_image = own_image.and_then(Version::of_image);
        if let Some(version) = file.version_in_place_of(of_own_image.as_ref()) {
            return Some(Kubelet {
                was_ignored: of_own_image.is_some(),
                ..kubelet(version, "`version`")
            });
        }
        if let Some(version) = of_own_image {
            return Some(kubelet(version, "the kubelet's image in machineConfig"));
        }

        let has_image = patched_image.or(own_image).is_some() || file.kubelet.image_repository.is_some();
        if own_config.is_some() && !has_image {
            let version = file.talos_version().default_kubelet();
            return Some(kubelet(version, "`version`, without which Talos runs its own default"));
        }
        None
    }
}

impl PoolFile {
    /// The release that `version` asks for, unless an image that runs `present` satisfies it.
    fn version_in_place_of(&self, present: Option<&Version>) -> Option<Version> {
        let wanted: &Version = self.version.as_ref()?.as_ref();
        let is_satisfied = present.is_some_and(|present| wanted.includes(present));
        (!is_satisfied).then(|| wanted.with_known_patch())
    }

    /// The kubelet's image in a config that has none. `of_cluster` counts where `version` is not set.
    pub fn new_kubelet_image(&self, of_cluster: Option<&Version>) -> Option<String> {
        let version = self.version_in_place_of(None).or(of_cluster.cloned())?;
        let repository = self.kubelet_repository(&TABLES.defaults.kubelet_repository);
        Some(format!("{repository}:{version}"))
    }

    /// A config's own kubelet image, under `version` and `kubelet.imageRepository`.
    ///
    /// Fails if `version` asks for another release of an image whose name in that release cannot be known.
    pub fn changed_kubelet_image(&self, present: &str) -> Result<String, String> {
        let (repository, reference) = split_image(present);
        let repository = self.kubelet_repository(repository);

        // Over a tag that is no version, `version` only says what that image runs.
        let release = Version::of_image(present);
        let wanted = self.version_in_place_of(release.as_ref());
        let (Some(release), Some(wanted)) = (release, wanted) else {
            return Ok(format!("{repository}{reference}"));
        };
        let suffix = reference.strip_prefix(&format!(":{release}")).unwrap_or(reference);
        if !suffix.is_empty() && !KUBELET_VARIANTS.contains(&suffix) {
            return Err(format!(
                "is {wanted}, but machineConfig pins a build of kubelet {release} by its tag or digest; \
                 change that image, or remove this key"
            ));
        }
        Ok(format!("{repository}:{wanted}{suffix}"))
    }

    fn kubelet_repository<'a>(&'a self, default: &'a str) -> &'a str {
        let own = self.kubelet.image_repository.as_ref();
        own.map_or(default, Repository::as_ref)
    }

    /// Whether any key gives a part of the installer's image. `talos.version` alone only says who judges a config.
    pub fn chooses_installer(&self) -> bool {
        let image = self.image_source();
        let has_os_image = image.is_some_and(|image| image.version.is_some() || image.schematic_id.is_some());
        has_os_image || self.talos.schematic_id.is_some() || self.talos.installer_repository.is_some()
    }

    /// The Talos installer's image. Each part is the pool's, else that of the image `present` in a config, else ours.
    pub fn installer_image(&self, present: Option<&str>) -> String {
        let defaults = &TABLES.defaults;
        let (name, reference) = split_image(present.unwrap_or_default());
        let of_factory = repository_and_schematic(name);
        let (repository, schematic) = of_factory.unwrap_or((&defaults.installer_repository, &defaults.schematic));

        let own_repository = self.talos.installer_repository.as_ref();
        let repository = own_repository.map_or(repository, Repository::as_ref);
        let of_os_image = self.image_source().and_then(|image| image.schematic_id.as_ref());
        let own_schematic = of_os_image.or(self.talos.schematic_id.as_ref());
        let new_schematic = own_schematic.map_or(schematic, Schematic::as_ref);

        let release = present.and_then(Version::of_image);
        let version = self.own_talos_version().or(release.as_ref()).unwrap_or(&defaults.talos);
        // A digest still holds in another repository, but not for another image.
        if of_factory.is_some() && new_schematic == schematic && release.as_ref() == Some(version) {
            return format!("{repository}/{schematic}{reference}");
        }
        format!("{repository}/{new_schematic}:{version}")
    }
}

/// An image's name, and the `:tag` and `@digest` that follow it.
fn split_image(image: &str) -> (&str, &str) {
    // A registry's port has a colon too.
    let last_step = image.rfind('/').unwrap_or_default();
    let reference = image[last_step..].find([':', '@']);
    image.split_at(reference.map_or(image.len(), |offset| last_step + offset))
}

/// The two parts of `<repository>/<schematic>`, if `name` is an Image Factory's.
fn repository_and_schematic(name: &str) -> Option<(&str, &str)> {
    let (repository, schematic) = name.rsplit_once('/')?;
    let is_schematic = schematic.chars().all(|letter| letter.is_ascii_hexdigit());
    is_schematic.then_some((repository, schematic))
}
