# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A profile of 250 MB with call chains, against perf report.

install_packages bench-perf

perf_data=$work/large.perf.data
perf_symbols=$root/tests/data/perf
if [[ ! -f $perf_data ]]; then
    zstd -qdf "$root/tests/bench/busy.perf.data.zst" -o "$work/busy.perf.data"
    "$tools/stretch-perf" "$work/busy.perf.data" 250 "$perf_data.part"
    mv "$perf_data.part" "$perf_data"
fi
zstd -qdf "$perf_symbols/kallsyms-2.zst" -o "$work/kallsyms"

# against_perf TITLE FLAG...: the turn with the median ratio, of five.
against_perf() {
    local turn theirs their_memory ours our_memory
    read -r _ ours our_memory theirs their_memory < <(
        for ((turn = 0; turn < 5; turn++)); do
            RUNS=1 measure env DEBUGINFOD_URLS= perf report --force --stdio "${@:2}" -i "$perf_data" \
                --symfs "$perf_symbols/sysroot" --kallsyms "$work/kallsyms"
            theirs="$seconds $megabytes"
            RUNS=1 measure "$tracefin" table functions "$perf_data" --sysroot "$perf_symbols/sysroot" --kallsyms "$work/kallsyms"
            echo "$(ratio "${theirs% *}" "$seconds") $seconds $megabytes $theirs"
        done | sort -n | sed -n 3p
    )
    row "$1" "$ours s, $our_memory MB" "$theirs s, $their_memory MB" "$(ratio "$theirs" "$ours")×" "$goal"
}
goal="5×, in less memory" against_perf "Function table of a 250 MB perf.data; perf report --stdio"
goal="" against_perf "The same; perf report without its call graphs" -g none
