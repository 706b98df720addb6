# shellcheck shell=bash
# What the scripts share: the project's root, package installation and the build.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
jobs=${JOBS:-$(nproc)}

# missing_packages GROUP...: prints those of these groups of packages.txt that are not installed.
missing_packages() {
    local entry package
    awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' "$root/scripts/packages.txt" |
        while read -r entry; do
            package=${entry%\?}
            [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] && continue
            [[ $entry == "$package" || -n $(apt-cache madison "$package") ]] || continue
            echo "$package"
        done
}

# install_packages GROUP...: installs what is missing of these groups.
install_packages() {
    local missing as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu: install the equivalents of scripts/packages.txt yourself." >&2
        return
    fi
    [[ -n $(missing_packages "$@") ]] || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    # Only now is it known which packages this release has.
    mapfile -t missing < <(missing_packages "$@")
    echo "Installing: ${missing[*]}" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# median COLUMN: of the lines on standard input.
median() { cut -d' ' -f"$1" | sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

# build [CMAKE_OPTION...]: configures and builds $BUILD_DIR (build/), or only its $TARGETS.
build() {
    local directory=${BUILD_DIR:-$root/build} targets
    read -ra targets <<<"${TARGETS:-all}"
    cmake -S "$root" -B "$directory" -G Ninja --log-level=WARNING "$@" >&2
    cmake --build "$directory" --parallel "$jobs" --target "${targets[@]}" >&2 </dev/null
}
