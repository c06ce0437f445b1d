# Coverage-guided fuzzing of the shapes and the tool, with the stable toolchain and libFuzzer.
include ../common.mk

SECONDS ?= 300
HOST := $(shell rustc --print host-tuple)
OUT := $(TARGET)/fuzz
COVERAGE := level=4 inline-8bit-counters pc-table trace-compares

.PHONY: all
all:
	RUSTFLAGS="-Cpasses=sancov-module $(COVERAGE:%=-Cllvm-args=-sanitizer-coverage-%)" \
		$(CARGO) build --locked --release --target $(HOST) --target-dir $(OUT)
	mkdir -p $(OUT)/corpus
	$(OUT)/$(HOST)/release/fuzz -dict=words.dict -max_len=6000 -timeout=20 -max_total_time=$(SECONDS) \
		-artifact_prefix=$(OUT)/ $(OUT)/corpus inputs
