# The kernel modules of a pool that has an NVIDIA GPU and lists no modules of its own.
# Editing a value here replaces those pools' templates: see "Compatibility" in docs/guarantees.md.
- {name: nvidia, parameters: [NVreg_NvLinkDisable=1]}
- {name: nvidia_uvm}
- {name: nvidia_drm}
- {name: nvidia_modeset}
