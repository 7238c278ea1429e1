# Any image with Rust 1.95 or later, a C compiler and a static glibc 2.36 or later.
ARG BUILDER=rust:1.95-bookworm

FROM ${BUILDER} AS build
WORKDIR /source
COPY . .
# Naming the target keeps crt-static away from build scripts and proc macros.
# Packed relocations save a thirtieth of the image, and are read at every start.
RUN target="$(rustc --print host-tuple)" \
 && RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
    cargo build --release --locked --bin talos-reconcile --target "$target" \
 && install -m 755 "target/$target/release/talos-reconcile" /talos-reconcile \
 && rm -rf target

FROM scratch
COPY --from=build /talos-reconcile /talos-reconcile
USER 65532:65532
ENTRYPOINT ["/talos-reconcile"]
