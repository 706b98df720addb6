# shellcheck shell=bash
# What the scripts share: the project's root, package installation and the build.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

# install_packages GROUP...: installs what is missing of these groups of packages.txt.
install_packages() {
    local group package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu: install the equivalents of scripts/packages.txt yourself." >&2
        return
    fi
    for group in "$@"; do
        while read -r package; do
            [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
                missing+=("$package")
        done < <(awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
            "$root/scripts/packages.txt")
    done
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build [CMAKE_OPTION...]: configures and builds $BUILD_DIR (build/), or only its $TARGETS.
build() {
    local directory=${BUILD_DIR:-$root/build} targets
    read -ra targets <<<"${TARGETS:-all}"
    cmake -S "$root" -B "$directory" -G Ninja --log-level=WARNING "$@" >&2
    cmake --build "$directory" --parallel "$(nproc)" --target "${targets[@]}" >&2 </dev/null
}
