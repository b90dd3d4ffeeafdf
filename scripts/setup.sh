# shellcheck shell=bash
# What the scripts beside this one share. Sourcing it enters the top of the source tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

missing_packages() {
    local package
    awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
        scripts/debian-packages | while read -r package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            echo "$package"
    done
}

# install_packages GROUP...: on other systems than Debian's kin, configure says what is missing.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        as_root=(sudo)
        if ! { sudo -n true || { [ -t 0 ] && sudo -v; }; } 2>/dev/null; then
            echo "Packages are missing, and only root can install them:" >&2
            echo "    apt-get install --no-install-recommends ${missing[*]}" >&2
            echo "docs/install.md shows how to build without root." >&2
            exit 1
        fi
    fi
    echo "Installing ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
        -o DPkg::Lock::Timeout=120 -o Acquire::Retries=3)
    # One unreachable source among several need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian's mpicc and mpirun stand for either MPI. This changes them for our own children only.
prefer_open_mpi() {
    [[ $(command -v mpirun) -ef /usr/bin/mpirun && -x /usr/bin/mpirun.openmpi ]] || return 0
    local tool
    mkdir -p build/open-mpi
    for tool in mpicc mpicxx mpif90 mpirun; do
        ln -sf "/usr/bin/$tool.openmpi" "build/open-mpi/$tool"
    done
    PATH=$PWD/build/open-mpi:$PATH
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Builds in build/, and installs in build/stage.
build() {
    if [[ $PWD = *[[:space:]:]* ]]; then
        echo "Neither libtool nor LD_PRELOAD takes a space or colon in a path: move $PWD." >&2
        exit 1
    fi
    echo "Building in $PWD/build"
    mkdir -p build
    prefer_open_mpi
    [ -x configure ] || quietly autoreconf -i
    if [ -f config.status ]; then
        echo "This tree is configured in place; run \`make distclean\` first." >&2
        exit 1
    fi
    # Users go on to run what the demo builds. ASSERTIONS=no is for benchmarks.
    local assertions=--enable-assertions=${ASSERTIONS:-yes}
    [[ ${0##*/} != demo ]] || assertions=--enable-assertions=no
    # An optional package may have been installed since the last time.
    [[ -f build/Makefile && ! /var/lib/dpkg/status -nt build/config.log &&
        $(build/config.status --config) = *"$assertions"* ]] ||
        (cd build && quietly ../configure "$assertions")
    quietly make -C build -j"$(nproc)" stage
}
