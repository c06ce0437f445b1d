include common.mk
include packaging.mk

.PHONY: all header test test-rust lint lint-rust

all:
	$(CARGO) build --locked --release

header:
	SPILL_WRITE_HEADER=1 $(CARGO) test --test header

test: test-rust

test-rust:
	$(CARGO) test --locked

lint: lint-rust

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
