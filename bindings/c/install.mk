# Builds and installs the C library. The repository's Makefile includes this.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
PROFILE := release
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Later versions only add, so this never changes.
SONAME := libmoonspark.so.0

# It has a folder of its own: the library that cargo builds has no SONAME, so that it can be shipped as one file.
LIBRARY := target/install/$(PROFILE:dev=debug)/libmoonspark.so
LIB := $(DESTDIR)$(LIBDIR)
FILL_IN := sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
  -e "s|@INCLUDE_FROM_LIB@|$$(realpath -ms --relative-to='$(LIBDIR)' '$(PREFIX)/include')|"

.PHONY: library install uninstall

library: $(LIBRARY)

# It depends on the sources, so that `sudo make install` after `make library` needs no cargo.
$(LIBRARY): Cargo.toml Cargo.lock build.rs $(shell find src -type f)
	@.ci/install $(BUILD)
	cargo rustc --profile $(PROFILE) --target-dir target/install --lib --crate-type cdylib \
	  --no-default-features --features luau,watch,capi -- -C link-arg=-Wl,-soname,$(SONAME)
	touch $@

install: $(LIBRARY)
	install -d '$(LIB)/pkgconfig' '$(LIB)/cmake/moonspark' '$(DESTDIR)$(PREFIX)/include'
	install -m 644 src/capi/moonspark.h '$(DESTDIR)$(PREFIX)/include'
	install -m 755 $(LIBRARY) '$(LIB)/libmoonspark.so.$(VERSION)'
	ln -sf libmoonspark.so.$(VERSION) '$(LIB)/$(SONAME)'
	ln -sf $(SONAME) '$(LIB)/libmoonspark.so'
	$(FILL_IN) bindings/c/moonspark.pc.in | install -m 644 /dev/stdin '$(LIB)/pkgconfig/moonspark.pc'
	for name in moonspark-config.cmake moonspark-config-version.cmake; do \
	  $(FILL_IN) bindings/c/$$name.in | install -m 644 /dev/stdin '$(LIB)'/cmake/moonspark/$$name || exit 1; \
	done

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/include/moonspark.h' '$(LIB)/pkgconfig/moonspark.pc'
	rm -f '$(LIB)/libmoonspark.so' '$(LIB)/$(SONAME)' '$(LIB)/libmoonspark.so.$(VERSION)'
	rm -rf '$(LIB)/cmake/moonspark'
