# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A profile of 261 MB with call chains, against perf report.

install_packages bench-perf

perf_data=$work/large.perf.data
perf_symbols=$root/tests/data/perf
if [[ ! -f $perf_data ]]; then
    zstd -qdf "$root/tests/bench/busy.perf.data.zst" -o "$work/busy.perf.data"
    "$tools/stretch-perf" "$work/busy.perf.data" 250 "$perf_data.part"
    mv "$perf_data.part" "$perf_data"
fi
zstd -qdf "$perf_symbols/kallsyms-2.zst" -o "$work/kallsyms"

# The turn with the median ratio, of five.
read -r _ ours our_memory theirs their_memory < <(
    for _ in 1 2 3 4 5; do
        RUNS=1 measure env DEBUGINFOD_URLS= perf report --force --stdio -i "$perf_data" \
            --symfs "$perf_symbols/sysroot" --kallsyms "$work/kallsyms"
        theirs="$seconds $megabytes"
        RUNS=1 measure "$tracefin" table functions "$perf_data" --sysroot "$perf_symbols/sysroot" --kallsyms "$work/kallsyms"
        echo "$(ratio "${theirs% *}" "$seconds") $seconds $megabytes $theirs"
    done | sort -n | sed -n 3p
)
row "Function table of a 261 MB perf.data; perf report --stdio" "$ours s, $our_memory MB" "$theirs s, $their_memory MB" \
    "$(ratio "$theirs" "$ours")×" "5×, in less memory"
