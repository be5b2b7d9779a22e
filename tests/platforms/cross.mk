# Builds and tests for other platforms. The repository's Makefile includes this.

WINDOWS := x86_64-pc-windows-gnu
AARCH64 := aarch64-unknown-linux-gnu
# With the command's features, the library would carry wgpu and never use it.
C_LIBRARY := --lib --no-default-features --features luau,watch,capi

.PHONY: windows test-windows windows-toolchain aarch64 test-aarch64 aarch64-toolchain

# Luau uses `std::mutex`, which MinGW has only with POSIX threads.
windows test-windows: export CC_x86_64_pc_windows_gnu := x86_64-w64-mingw32-gcc-posix
windows test-windows: export CXX_x86_64_pc_windows_gnu := x86_64-w64-mingw32-g++-posix
windows test-windows: export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER := x86_64-w64-mingw32-gcc-posix
aarch64 test-aarch64: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER := aarch64-linux-gnu-gcc

windows-toolchain:
	@.ci/install $(BUILD) g++-mingw-w64-x86-64-posix
	rustup target add $(WINDOWS)

windows: windows-toolchain
	cargo build --release --target $(WINDOWS) --bin moonspark
	cargo build --release --target $(WINDOWS) $(C_LIBRARY)

test-windows: windows-toolchain
	@.ci/install $(DRAW) wine wine64 xvfb xauth
	xvfb-run --auto-servernum tests/platforms/windows

aarch64-toolchain:
	@.ci/install $(BUILD) g++-aarch64-linux-gnu
	rustup target add $(AARCH64)

aarch64: aarch64-toolchain
	cargo build --release --target $(AARCH64) --bin moonspark
	cargo build --release --target $(AARCH64) $(C_LIBRARY)

test-aarch64: aarch64-toolchain
	@.ci/install qemu-user
	tests/platforms/aarch64
