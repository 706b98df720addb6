# shellcheck shell=bash
# The shell in which manual_test.cpp runs the manual's commands. $1 is the folder of the programs.
programs=$1
PATH=$PWD/bin:$PATH
unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM

# stops REASON COMMAND...: the command fails, and for that reason.
stops() {
    "${@:2}" 2>said
    [[ $? == 1 ]] && grep -qE "$1" said && return
    cat said >&2
    return 1
}

# With a folder that is no tracefs, and an ssh that goes nowhere, the recorder only checks its arguments.
tracefin-record() { stops 'not a tracefs|cannot log in' "$programs/tracefin-record" --tracefs "$PWD" "$@"; }

tracefin() {
    if [[ $1 == record ]]; then
        tracefin-record "${@:2}"
    elif [[ $1 == watch && $2 == --host ]]; then
        stops 'cannot log in' "$programs/tracefin" "$@"
    elif [[ -e $1 || $1 == --follow ]]; then
        stops 'no display' "$programs/tracefin" "$@"
    else
        "$programs/tracefin" "$@"
    fi
}

# offers WORD...: what the installed completion makes of the last word.
offers() {
    # shellcheck source=/dev/null
    source "$programs/../share/bash-completion/completions/tracefin"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _tracefin "$programs/$1"
    echo -n "${COMPREPLY[@]}"
}
