FROM rust:1.95-slim AS build
WORKDIR /source
COPY . .
# Linked statically, so that the image needs nothing else. Naming the target keeps the flag off the build's own macros.
RUN target="$(rustc --print host-tuple)" \
    && RUSTFLAGS="-C target-feature=+crt-static" cargo build --locked --profile dist --target "$target" --bin berth \
    && cp "target/$target/dist/berth" /berth

FROM scratch
COPY --from=build /berth /berth
USER 65532:65532
EXPOSE 8080 8443
ENTRYPOINT ["/berth"]
CMD ["webhook", "serve"]
