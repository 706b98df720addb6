# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The window, following a recording that is replayed at 500,000 events a second. BENCH_LIVE_SECONDS is for how long.

declare -A live
while read -r name value; do
    live[$name]=$value
done < <("$bench" replay "$base" 500000 "${BENCH_LIVE_SECONDS:-600}" |
    XDG_CONFIG_HOME=$work XDG_DATA_HOME=$work "$bench" live 2>/dev/null)
row "Live: from event to screen, median; worst" "${live[delay]} ms; ${live[delay_worst]} ms" "" "" "1,000 ms"
row "Live: a frame, 99th percentile" "${live[frame]} ms" "" "" "16 ms"
row "Live: memory in the second tenth of the run, the sixth and the last" \
    "${live[memory_early]}, ${live[memory_middle]}, ${live[memory_late]} MB" "" "${live[cores]} cores" "flat"
