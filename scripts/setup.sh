# shellcheck shell=bash
# The set-up that the scripts share. Each step does nothing when there is nothing to do.
# Messages go to standard error, so that a program's own output is all there is on standard output.
# Written for bash 3.2, which is what macOS has.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SANDBOX_JS=$ROOT/src-tauri/crates/sigil-sandbox/js
# shellcheck disable=SC2034 # The scripts use these two.
WORKERS_JS=$ROOT/src-tauri/crates/sigil-workers/js CLOUDFLARE_DOUBLE=$ROOT/tests/cloudflare

# Cargo would take a relative folder from wherever it is run.
case ${CARGO_TARGET_DIR:-} in
  '' | /*) ;;
  *) export CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR ;;
esac

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# at_least HAVE WANT, for dotted versions.
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n -k3,3n | head -n1) == "$2" ]]; }

in_root() { (cd "$ROOT" && "$@"); }

# Asks cargo, since its own config files can move the folder too.
target_dir() {
  in_root cargo metadata --no-deps --format-version 1 |
    node -p 'JSON.parse(fs.readFileSync(0, "utf8")).target_directory'
}

require_rust() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
  have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  found=$(rustc --version 2>/dev/null | cut -d' ' -f2) || true
  if ! have cargo || [[ -z $found ]]; then
    die "Rust $wanted or newer is needed, and none was found. Install it from https://rustup.rs, then run this again."
  fi
  at_least "$found" "$wanted" ||
    die "Rust $wanted or newer is needed, and this is $found. Run 'rustup update stable', then this again."
}

require_rust_linters() {
  if cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; then return; fi
  have rustup || die "rustfmt and clippy are needed. Install them the way Rust was installed, then run this again."
  say "Installing rustfmt and clippy"
  rustup component add rustfmt clippy >&2
}

# The versions that Vite supports.
require_node() {
  local found wanted="Node.js 20.19+ or 22.12+"
  if ! have node || ! have npm; then
    die "$wanted is needed, with npm, and was not found. Install it from https://nodejs.org, then run this again."
  fi
  found=$(node -p process.versions.node)
  at_least "$found" 22.12 || { [[ $found == 20.* ]] && at_least "$found" 20.19; } ||
    die "$wanted is needed, and this is $found. Get a newer one from https://nodejs.org, then run this again."
}

# What each part of the work needs from the system: a command, lib:NAME for a library or py:NAME for
# a Python module, and the package that has it on Debian, Fedora and Arch.
system_needs() {
  cat <<'TABLE'
build   cc                    build-essential       gcc                  base-devel
window  pkg-config            pkg-config            pkgconf-pkg-config   pkgconf
window  lib:webkit2gtk-4.1    libwebkit2gtk-4.1-dev webkit2gtk4.1-devel  webkit2gtk-4.1
window  lib:dbus-1            libdbus-1-dev         dbus-devel           dbus
keyring dbus-run-session      dbus                  dbus-daemon          dbus
keyring gnome-keyring-daemon  gnome-keyring         gnome-keyring        gnome-keyring
clients py:ensurepip          python3-venv          python3              python
clients git                   git                   git                  git
clients curl                  curl                  curl                 curl
browser chromium              chromium              chromium             chromium
peers   python3               python3               python3              python
peers   nginx                 nginx-light           nginx                nginx
peers   wrk                   wrk                   wrk                  wrk
isolate unshare               util-linux            util-linux           util-linux
isolate ip                    iproute2              iproute              iproute2
driver  Xvfb                  xvfb                  xorg-x11-server-Xvfb xorg-server-xvfb
driver  xauth                 xauth                 xorg-x11-xauth       xorg-xauth
driver  xclip                 xclip                 xclip                xclip
driver  curl                  curl                  curl                 curl
driver  WebKitWebDriver       webkit2gtk-driver     webkitgtk6.0         webkitgtk-6.0
driver  openbox               openbox               openbox              openbox
driver  wmctrl                wmctrl                wmctrl               wmctrl
driver  xprop                 x11-utils             xprop                xorg-xprop
driver  lib:ayatana-appindicator3-0.1 libayatana-appindicator3-dev libayatana-appindicator-gtk3-devel libayatana-appindicator
package lib:ayatana-appindicator3-0.1 libayatana-appindicator3-dev libayatana-appindicator-gtk3-devel libayatana-appindicator
package dpkg-shlibdeps        dpkg-dev              dpkg-dev             dpkg
windows x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64 mingw64-gcc         mingw-w64-gcc
windows nasm                  nasm                  nasm                 nasm
windows wine                  wine                  wine                 wine
trial   Xvfb                  xvfb                  xorg-x11-server-Xvfb xorg-server-xvfb
trial   xwininfo              x11-utils             xwininfo             xorg-xwininfo
trial   curl                  curl                  curl                 curl
trial   desktop-file-validate desktop-file-utils    desktop-file-utils   desktop-file-utils
TABLE
}

is_present() {
  case $1 in
    lib:*) pkg-config --exists "${1#lib:}" 2>/dev/null ;;
    chromium) have chromium || have chromium-browser || [[ -n ${CHROMIUM:-} ]] ;;
    py:*) python3 -c "import ${1#py:}" 2>/dev/null ;;
    *) have "$1" ;;
  esac
}

as_root() {
  if [[ $(id -u) == 0 ]]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "That needs root, and there is no sudo. As root, run: $*"
  fi
}

# install_system PART..., with parts from the first column of system_needs.
install_system() {
  if [[ $(uname -s) == Darwin ]]; then
    xcode-select -p >/dev/null 2>&1 && return
    say "Installing Apple's command line tools"
    xcode-select --install
    die "Run this again when Apple's installer has finished."
  fi
  [[ $(uname -s) == Linux ]] || return 0

  local part need debian fedora arch missing=() apt=() dnf=() pacman=()
  while read -r part need debian fedora arch; do
    if [[ " $* " == *" $part "* ]] && ! is_present "$need"; then
      missing+=("${need#*:}") apt+=("$debian") dnf+=("$fedora") pacman+=("$arch")
    fi
  done < <(system_needs)
  [[ ${#missing[@]} -gt 0 ]] || return 0

  if have apt-get; then
    say "Installing system packages: ${apt[*]}"
    # One unreachable source fails the update, though the packages may be in another.
    as_root apt-get update -qq >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${apt[@]}" >&2
  elif have dnf; then
    say "Installing system packages: ${dnf[*]}"
    as_root dnf install -y "${dnf[@]}" >&2
  elif have pacman; then
    say "Installing system packages: ${pacman[*]}"
    as_root pacman -S --needed --noconfirm "${pacman[@]}" >&2
  else
    die "These are missing: ${missing[*]}. Install them with your package manager, then run this again."
  fi
}

# isolated COMMAND...: runs it with mounts of its own, and loopback as its only network.
isolated() {
  local PATH=$PATH:/usr/sbin unshare=(unshare --map-root-user --mount --net)
  install_system isolate
  "${unshare[@]}" true || die "This needs user namespaces, which this system does not allow this user."
  "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# The copy of the lock file records what was installed, and goes when node_modules does.
# install_npm [FOLDER...], for packages besides those that every script needs.
install_npm() {
  local folder
  for folder in "$ROOT/ui" "$SANDBOX_JS" "$@"; do
    cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed-lock.json" && continue
    say "Installing the npm packages of ${folder#"$ROOT"/}"
    (cd "$folder" && npm ci --include=dev --no-audit --no-fund >&2)
    cp "$folder/package-lock.json" "$folder/node_modules/.installed-lock.json"
  done
}

# install_python [FOLDER]: the packages of a folder of tests/, in a virtual environment beside the build.
# By default they are the official model clients that the tests drive, and the linters.
install_python() {
  local found folder=tests/${1:-clients}
  local wanted=$ROOT/$folder/requirements.txt
  PYTHON_ENV=$(target_dir)/python${1:+-$1}
  PYTHON=$PYTHON_ENV/bin/python
  [[ $(uname -s) != MINGW* ]] || PYTHON=$PYTHON_ENV/Scripts/python.exe
  if cmp -s "$wanted" "$PYTHON_ENV/installed.txt" && "$PYTHON" -c '' 2>/dev/null; then return; fi
  found=$(python3 -c 'import platform; print(platform.python_version())' 2>/dev/null) || true
  at_least "${found:-0}" 3.11 ||
    die "The tests need Python 3.11 or newer, and found ${found:-none}. Get it from https://python.org, then run this again."
  say "Installing the Python packages of $folder"
  python3 -m venv --clear "$PYTHON_ENV" >&2
  "$PYTHON" -m pip install --quiet --disable-pip-version-check --requirement "$wanted" >&2
  cp "$wanted" "$PYTHON_ENV/installed.txt"
}

# The programs embed ui/dist, so writing it again for nothing would cost a Rust build too.
build_ui() {
  local built=$ROOT/ui/dist/index.html
  if [[ -f $built && -z $(cd "$ROOT/ui" && find src ../icons ./*.* -newer "$built" -print -quit) ]]; then return; fi
  say "Building the UI"
  npm --prefix "$ROOT/ui" run --silent build >&2
}

# choose_profile DEFAULT: sets PROFILE and PROFILE_FOLDER, from SIGIL_PROFILE if that is set.
choose_profile() {
  PROFILE=${SIGIL_PROFILE:-$1}
  case $PROFILE in
    release | dist) PROFILE_FOLDER=$PROFILE ;;
    dev) PROFILE_FOLDER=debug ;;
    *) die "SIGIL_PROFILE is '$PROFILE'. It can be 'dev', 'release' or 'dist'." ;;
  esac
}

# build_programs sigil [sigil-console]. Every script builds through here, so that the packages'
# features are the same and none compiles again what another has.
build_programs() {
  local program selection=(--workspace)
  [[ " $* " == *" sigil-console "* ]] || selection+=(--exclude sigil-console)
  for program in "$@"; do selection+=(--bin "$program"); done
  install_npm
  build_ui
  say "Building with the $PROFILE profile, into $PROFILE_FOLDER/. The first build takes some minutes."
  in_root cargo build --locked --profile "$PROFILE" "${selection[@]}"
}

# locate_programs PROFILE PROGRAM...: exports SIGIL_BIN_DIR as a full path. Unless it names a folder
# already, the programs are built, by default with that profile.
locate_programs() {
  local program
  choose_profile "$1"
  shift
  if [[ -z ${SIGIL_BIN_DIR:-} ]]; then
    require_rust
    build_programs "$@"
    SIGIL_BIN_DIR=$(target_dir)/$PROFILE_FOLDER
  fi
  for program in "$@"; do
    [[ -f $SIGIL_BIN_DIR/$program || -f $SIGIL_BIN_DIR/$program.exe ]] ||
      die "SIGIL_BIN_DIR is '$SIGIL_BIN_DIR', which has no $program in it."
  done
  SIGIL_BIN_DIR=$(cd "$SIGIL_BIN_DIR" && pwd)
  export SIGIL_BIN_DIR
}
