# shellcheck shell=bash
# Building for another system, for the scripts that source setup.sh first.

# conda_package FOLDER PACKAGE [OPTION...]: unpacks one package of conda-forge.
conda_package() {
  have micromamba || die "micromamba is needed, to fetch $2. Install it from https://mamba.readthedocs.io, then run this again."
  say "Installing $2"
  micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge --prefix "$@" >&2
}

# choose_standard_library TARGET: adds it with rustup. Where that cannot be done, it sets STANDARD_LIBRARY
# to the library's source, which cross_cargo then builds.
choose_standard_library() {
  local source
  STANDARD_LIBRARY=''
  if [[ -d $(rustc --print target-libdir --target "$1") ]] || rustup target add "$1" 2>/dev/null; then return; fi
  source=$(target_dir)/rust-src-$(rustc --version | cut -d' ' -f2)
  STANDARD_LIBRARY=$source/lib/rustlib/src/rust/library
  [[ -d $STANDARD_LIBRARY ]] || conda_package "$source" "rust-src=${source##*-}"
  export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$STANDARD_LIBRARY
}

# cross_cargo COMMAND [ARGUMENT...]. It has a folder of its own, since RUSTC_BOOTSTRAP would make the
# ordinary build start over.
cross_cargo() {
  in_root cargo "$1" --locked --target-dir "$(target_dir)/cross" ${STANDARD_LIBRARY:+-Zbuild-std=std,panic_unwind} "${@:2}"
}
