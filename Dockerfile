# Any image with Rust 1.95 or later, a C compiler and a static glibc 2.36 or later.
ARG BUILDER=rust:1.95-bookworm

FROM ${BUILDER} AS build
WORKDIR /source
COPY . .
RUN scripts/build-static.sh /talos-reconcile && rm -rf target

# scripts/release.sh puts a finished binary in the place of the stage above.
FROM scratch
COPY --from=build /talos-reconcile /talos-reconcile
USER 65532:65532
ENTRYPOINT ["/talos-reconcile"]
