# shellcheck shell=bash
# Sourced by quickstart, check and the CI script: install packages, and build in $build.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BUILD:-$top/build}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# Debian's names. Nothing builds without the first list; the second adds targets, plots and tests.
needed_packages=(gcc make autoconf automake libtool pkg-config libhwloc-dev libjansson-dev)
wanted_packages=(check gnuplot-nox libfabric-dev libibverbs-dev ibverbs-providers libucx-dev
    libpmix-dev libopenmpi-dev openmpi-bin libmpich-dev mpich libelf-dev libdw-dev jq)

say() {
    printf '\n== %s\n' "$*"
}

is_installed() {
    case $1 in
    gnuplot-nox) command -v gnuplot >/dev/null ;;
    *) dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
    esac
}

# install_packages NAME...: install those that are missing, or else name them and go on.
install_packages() {
    local name missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so nothing is installed. Their names for what is used:"
        echo "$*"
        return
    fi
    for name; do
        is_installed "$name" || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        if ! { sudo -n true || { [ -t 0 ] && sudo -v; }; } 2>/dev/null; then
            say "Going on without these packages, which only root can install: ${missing[*]}"
            return
        fi
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    { "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
            --no-install-recommends "${missing[@]}" >/dev/null; } ||
        say "They could not be installed; going on with what is there"
}

# configure_tree FOLDER [OPTION...]: configure, unless that has been done and no option is given.
configure_tree() {
    local folder=$1
    shift
    say "Building in $folder"
    if [ ! -x "$top/configure" ]; then
        if ! command -v autoreconf >/dev/null; then
            echo "A git checkout needs autoconf, automake and libtool; a release tarball does not." >&2
            return 2
        fi
        (cd "$top" && autoreconf -i 2>&1 | { grep -v -e 'installing' -e '^libtoolize' || true; })
    fi
    mkdir -p "$folder"
    if [ ! -f "$folder/Makefile" ] || [ $# -gt 0 ]; then
        (cd "$folder" && "$top/configure" -q "$@")
    fi
}

# build_tree FOLDER [CONFIGURE-OPTION...]
build_tree() {
    configure_tree "$@"
    make -s -C "$1" -j "$jobs" >/dev/null
}

# set_up [CONFIGURE-OPTION...]
set_up() {
    install_packages "${needed_packages[@]}" "${wanted_packages[@]}"
    build_tree "$build" "$@"
}
