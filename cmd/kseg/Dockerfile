# From the repository's root: docker build -f cmd/kseg/Dockerfile -t kseg .
FROM golang:1.26 AS build
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o out/kseg ./cmd/kseg

FROM scratch
COPY --from=build /src/out/kseg /src/LICENSE /
USER 65534:65534
ENTRYPOINT ["/kseg"]
