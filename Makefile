GO ?= go
TESTFLAGS ?=
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
LDFLAGS = -X main.version=$(VERSION)

.PHONY: build test test-real lint bench chaos dist

build:
	CGO_ENABLED=0 $(GO) build -ldflags '$(LDFLAGS)' -o bin/tombola ./app/tombola

# Needs only Go: the suite runs on the embedded stores.
test:
	$(GO) test $(TESTFLAGS) ./...

# The same suite on a throwaway MariaDB and Redis.
test-real:
	$(GO) run ./app/withstores $(GO) test -count=1 $(TESTFLAGS) ./...

lint:
	$(GO) build ./...
	$(GO) vet ./...
	golangci-lint run

bench:
	$(GO) run ./app/bench $(BENCHFLAGS)

chaos:
	$(GO) run ./app/chaos $(CHAOSFLAGS)

# Static archives and their checksums. Needs tar, zip and shasum.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=tombola_$(VERSION)_$${os}_$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(GO) build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$$name/ ./app/tombola; \
		cp -R README.md CHANGELOG.md docs dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 tombola_* > SHA256SUMS
