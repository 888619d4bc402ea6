FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION -X github.com/tombola-engine/tombola/app/server.defaultDataDir=/data" \
    -o /tombola ./app/tombola \
 && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tombola /tombola
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV TOMBOLA_LISTEN=0.0.0.0:8080 SQLITE_TMPDIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/tombola"]
CMD ["serve"]
