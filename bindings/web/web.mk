# The npm package and the playground.
WEB := bindings/web
NPM := npm --prefix $(WEB)
# The library's own tests, built for a browser.
FOR_BROWSER := --manifest-path ../../Cargo.toml --no-default-features --features luau

.PHONY: web web-package web-playground test-web lint-web bench-web

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	@command -v npm >/dev/null || .ci/install npm
	$(NPM) ci

web-package: $(WEB)/node_modules/.package-lock.json
	$(WEB)/build runtime
	$(NPM) run build

web-playground: $(WEB)/node_modules/.package-lock.json
	$(WEB)/build editor
	$(NPM) run playground

web: web-playground
	$(NPM) run serve

test-web: export WASM_BINDGEN_TEST_TIMEOUT := 900
test-web: web-package web-playground
	@.ci/install $(DRAW) chromium chromium-driver
	$(WEB)/cargo test $(FOR_BROWSER) --lib -- backend::
	$(WEB)/cargo test $(FOR_BROWSER) --test browser
	cargo build --release
	$(NPM) test

# A Rust that rustup doesn't manage may have no way to add the target. The TypeScript is checked either way.
lint-web: $(WEB)/node_modules/.package-lock.json
	cd $(WEB) && cargo fmt --check
	$(NPM) run lint
	@if rustup target add wasm32-unknown-unknown; then set -ex; \
	  for package in moonspark-web moonspark-playground; do $(WEB)/cargo clippy --package $$package -- -D warnings; done; \
	  $(WEB)/cargo clippy $(FOR_BROWSER) --lib --test browser -- -D warnings; \
	else echo "Rust's target for WebAssembly can't be added, so clippy has not checked the code for browsers."; fi

bench-web: web-package
	@.ci/install chromium
	cargo build --release
	$(NPM) run bench
