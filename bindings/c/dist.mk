# Packs archives for users who have no Rust. The repository's Makefile includes this.

DIST := target/dist
# What every archive has besides its programs.
DIST_FILES := README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs scripts

.PHONY: dist dist-linux dist-windows

dist: dist-linux dist-windows

# $(1) is the archive's folder, $(2) the command, and $(3) the library's files.
define gather
rm -rf $(1) $(1).zip
mkdir -p $(1)/bin $(1)/lib $(1)/include $(1)/love
cp -r $(DIST_FILES) $(1)
cp $(2) $(1)/bin
cp $(3) $(1)/lib
cp src/capi/moonspark.h $(1)/include
cp -r bindings/love/. $(firstword $(3)) $(1)/love
endef

dist-linux: NAME := moonspark-$(VERSION)-$(shell uname -m)-linux
dist-linux:
	@.ci/install $(BUILD)
	cargo build --release --bin moonspark
	cargo build --release $(C_LIBRARY)
	$(call gather,$(DIST)/$(NAME),target/release/moonspark,target/release/libmoonspark.so)
	tar -C $(DIST) -czf $(DIST)/$(NAME).tar.gz $(NAME)

dist-windows: NAME := moonspark-$(VERSION)-x86_64-windows
dist-windows: BUILT := target/$(WINDOWS)/release
dist-windows: windows
	@.ci/install zip
	$(call gather,$(DIST)/$(NAME),$(BUILT)/moonspark.exe,$(BUILT)/moonspark.dll $(BUILT)/libmoonspark.dll.a)
	cd $(DIST) && zip -qr $(NAME).zip $(NAME)
