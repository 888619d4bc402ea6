GO ?= go
TESTFLAGS ?=

.PHONY: build test test-real lint bench chaos

build:
	CGO_ENABLED=0 $(GO) build -o bin/tombola ./app/tombola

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
