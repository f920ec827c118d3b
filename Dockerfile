# An image with the static binary and nothing to run it with but the kernel: docker build --tag longpole .
FROM debian:12 AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make ca-certificates
COPY . /source
RUN make --directory /source package CROSS=no \
    && mkdir --parents /unpacked /root-folder/tmp /root-folder/snapshots \
    && chmod 1777 /root-folder/tmp /root-folder/snapshots \
    && tar --extract --file /source/build/package/*.tar.gz --strip-components 1 --directory /unpacked \
    && cp --recursive /unpacked/longpole /unpacked/LICENSE /unpacked/licences /root-folder \
    && install -D --mode 644 /etc/ssl/certs/ca-certificates.crt /root-folder/etc/ssl/certs/ca-certificates.crt

# The same with a shell, curl and a program for on_snapshot: docker build --target upload --tag longpole:upload .
FROM debian:12-slim AS upload
RUN apt-get update && apt-get install --yes --no-install-recommends curl ca-certificates \
    && rm --recursive /var/lib/apt/lists \
    && install --directory --mode 1777 /snapshots
COPY --from=build /unpacked/longpole /unpacked/LICENSE /
COPY --from=build /unpacked/licences /licences
COPY --from=build /unpacked/deploy/upload.sh /upload
ENV XDG_CACHE_HOME=/tmp
USER 65532:65532
WORKDIR /snapshots
ENTRYPOINT ["/longpole"]

FROM scratch
COPY --from=build /root-folder/ /
ENV XDG_CACHE_HOME=/tmp
USER 65532:65532
WORKDIR /snapshots
ENTRYPOINT ["/longpole"]
