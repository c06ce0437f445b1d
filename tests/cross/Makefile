# C, Go and Node on one file.
include ../../common.mk

.PHONY: all test

all: test

test: library
	@$(foreach tool,pkg-config go node,$(call need,$(tool));) \
		$(MAKE) --no-print-directory -C $(ROOT)/bindings/node addon && ROOT='$(ROOT)' CC='$(CC)' ./run.sh
