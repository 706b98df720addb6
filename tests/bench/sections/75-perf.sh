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

DEBUGINFOD_URLS='' in_turns perf report --force --stdio -i "$perf_data" --symfs "$perf_symbols/sysroot" --kallsyms "$work/kallsyms" \
    -- "$tracefin" table functions "$perf_data" --sysroot "$perf_symbols/sysroot" --kallsyms "$work/kallsyms"
row "Function table of a 261 MB perf.data; perf report --stdio" "$seconds s, $megabytes MB" "$peer_seconds s, $peer_megabytes MB" \
    "$faster×" "5×, in less memory"
