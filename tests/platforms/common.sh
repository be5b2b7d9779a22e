# What the platforms' scripts share. Each sets `target`, `emulator`, and for C programs `cc` and `c_libraries`.

cd "$(dirname "$0")/../.."
built=$(realpath -m "${CARGO_TARGET_DIR:-target}/$target/debug")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# These start programs of the build machine: compilers, make, LÖVE, and displays with xdotool.
skipped=(capi:: install:: love:: examples:: player:: editor::)

# Runs `cargo test` with these arguments.
cargo_test() {
  cargo test --target "$target" --config "target.$target.runner = '$emulator'" --no-fail-fast "$@"
}

# Builds a C program with `cc`, and runs it in a new folder.
run_c() {
  local folder
  folder=$(mktemp -d -p "$work")
  "$cc" -std=gnu99 -Isrc/capi "$@" -o "$folder/host.exe"
  (cd "$folder" && "$emulator" "$folder/host.exe")
}

test_c_interface() {
  local cases case version
  cases=$(sed -n '/^cases! {/,/^}/s/^    //p' tests/suite/capi.rs | tr -d '\n')
  : "${cases:?none were found}"
  version=$(sed -n 's/^version = //p' Cargo.toml)
  for case in ${cases//,/ }; do
    echo "C: $case"
    run_c src/capi/tests.c -DCASE="$case" -DCASES="$cases" -DVERSION="$version" "${c_libraries[@]}"
  done
  echo "C: a host that frees the library"
  run_c tests/suite/capi/unloading.c
}
