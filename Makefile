# Each target first installs the Debian packages that it needs and the machine lacks.
BUILD := g++
DRAW := $(BUILD) mesa-vulkan-drivers libvulkan1
WINDOW := $(DRAW) libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1
HOSTS := xvfb binutils pkg-config libsdl2-dev libgl-dev libgl1-mesa-dri libegl-dev libegl-mesa0
# From its own folder, so that rustup takes the toolchain that Bevy needs.
BEVY := cd bindings/bevy && CARGO_TARGET_DIR=../../target/bevy cargo
MOONSPARK := cargo run --release --quiet --

.PHONY: run love bevy bevy-toolchain test test-install test-bevy lint memcheck random-rules random-gpu-rules bench soak fuzz pictures

# Plays the gallery or, with no display, renders it.
run:
	@.ci/install $(WINDOW)
	cargo build --release
	@if [ "$$(uname)" = Linux ] && [ -z "$$DISPLAY$$WAYLAND_DISPLAY" ]; then \
	  $(MOONSPARK) render scripts -o gallery && \
	  echo "There is no display, so the gallery was rendered to $(CURDIR)/gallery"; \
	else \
	  echo "Playing scripts/. Edit one of them and save it to see the change." && $(MOONSPARK) play scripts; \
	fi

include bindings/c/install.mk
include tests/platforms/cross.mk
include bindings/c/dist.mk
include bindings/web/web.mk

love:
	@.ci/install $(BUILD) love
	cargo build --release --lib --no-default-features --features luau,capi
	LD_LIBRARY_PATH=target/release love bindings/love

bevy-toolchain:
	@.ci/install $(WINDOW)
	cd bindings/bevy && rustup toolchain install --no-self-update

bevy: bevy-toolchain
	$(BEVY) run --release --example demo

test:
	@.ci/install $(WINDOW) $(HOSTS) xdotool liblua5.4-dev love zip
	cargo test --all-features --no-fail-fast

test-install:
	@.ci/install $(BUILD) $(HOSTS) cmake
	$(MAKE) library PROFILE=dev
	cargo test --all-features --test suite install:: -- --ignored

test-bevy: bevy-toolchain
	$(BEVY) test

lint: lint-web
	@.ci/install $(BUILD)
	cargo fmt --check
	rustfmt --check --edition 2024 tests/fuzz/*.rs bindings/bevy/src/lib.rs bindings/bevy/examples/*.rs bindings/bevy/tests/suite/main.rs
	cargo clippy --all-targets -- -D warnings
	cargo clippy --all-targets --all-features -- -D warnings
	for features in luau luau,capi luau,watch luau,wgpu30 luau,opengl editor; do \
	  cargo clippy --lib --examples --no-default-features --features $$features -- -D warnings || exit 1; \
	done
	cargo rustc --lib --profile check --no-default-features --features luau -- -C panic=abort 2>&1 | grep "moonspark can't be built"
	! cargo tree --no-default-features --features luau --edges normal | grep -E 'wgpu|winit|egui|clap'

# The back ends, the store and the threads under Valgrind. It has no AVX-512, so this checks the code for AVX2.
memcheck:
	@.ci/install $(BUILD) valgrind
	cargo test --lib --no-default-features --features luau \
	  --config 'target."cfg(all())".runner = "valgrind --quiet --error-exitcode=1"' -- backend:: store:: threads::

RULES := 1000000
random-rules:
	@.ci/install $(BUILD)
	PROPTEST_CASES=$(RULES) cargo test --release --test suite random_rules::a_compiled -- --nocapture

GPU_RULES := 2000
random-gpu-rules:
	@.ci/install $(DRAW)
	PROPTEST_CASES=$(GPU_RULES) cargo test --test suite random_rules::so_does -- --nocapture

bench:
	@.ci/install $(DRAW) love luajit xvfb xauth libgl1 libgl1-mesa-dri
	cargo bench --features capi --bench peers
	$(MAKE) bench-web

soak:
	@.ci/install $(BUILD)
	cargo bench --bench soak

SECONDS_OF_FUZZING := 900
fuzz:
	@.ci/install $(BUILD)
	tests/fuzz/run $(SECONDS_OF_FUZZING)

# The README's pictures.
pictures:
	@.ci/install $(DRAW)
	for name in neon_arena laser shield stylised_fire spell waterfall lit_smoke heat_haze fireworks; do \
	  $(MOONSPARK) render scripts/$$name.lua -o docs/images/$$name.png --scale 0.225 || exit 1; \
	done
	$(MOONSPARK) render scripts/blast.lua -o docs/images/blast.gif --time 2.4 --scale 0.5
