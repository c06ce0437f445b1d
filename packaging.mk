# Installing and packaging. The top-level Makefile includes this after common.mk.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Optional features of the crate: s3.
FEATURES ?=

PACKAGED := --locked --release --features '$(FEATURES)'
VERSION = $(shell sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml)
ARCHIVE = libspill-$(VERSION)-$(shell $(CARGO) -vV | sed -n 's/^host: //p')
STAGE = $(TARGET)/dist/$(ARCHIVE)

.PHONY: install install-library install-command dist dist-c dist-node test-installed c-api

install: install-library install-command

# No static archive: it would expose SQLite's symbols to the host's linker.
install-library:
	@$(CARGO) cinstall --version >/dev/null 2>&1 || { \
		echo 'Installing the library needs cargo-c: run `cargo install --locked cargo-c`, or use your package manager.' >&2; \
		exit 1; }
	$(CARGO) cinstall $(PACKAGED) --no-default-features --library-type cdylib \
		--prefix "$$(realpath -ms '$(PREFIX)')" --libdir "$$(realpath -ms '$(LIBDIR)')" $(if $(DESTDIR),--destdir '$(DESTDIR)')

install-command:
	$(CARGO) build $(PACKAGED) --bin spill
	install -D '$(TARGET)/release/spill' '$(DESTDIR)$(PREFIX)/bin/spill'

dist: dist-c dist-node

# Its pkg-config file finds the prefix from its own place, so the archive works wherever it is unpacked.
dist-c:
	rm -rf '$(STAGE)'
	$(MAKE) install PREFIX=/usr/local LIBDIR=/usr/local/lib DESTDIR='$(STAGE).root'
	mv '$(STAGE).root/usr/local' '$(STAGE)' && rm -r '$(STAGE).root'
	sed -i 's|^prefix=.*|prefix=$${pcfiledir}/../..|' '$(STAGE)/lib/pkgconfig/spill.pc'
	cp LICENSE-APACHE LICENSE-MIT '$(STAGE)'
	mkdir -p dist
	tar -czf 'dist/$(ARCHIVE).tar.gz' --owner=0 --group=0 -C '$(TARGET)/dist' '$(ARCHIVE)'

dist-node:
	$(MAKE) -C bindings/node dist

test-installed:
	@$(foreach tool,cargo-cinstall pkg-config cmake go npm git,$(call need,$(tool));) \
		ROOT='$(ROOT)' TARGET='$(TARGET)' tests/installed/run.sh

c-api:
	@sed '/^#include/d' include/spill.h | $(CC) -std=c11 -E -P - | awk -f tests/c/api.awk | LC_ALL=C sort
