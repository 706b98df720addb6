# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A billion events: the index on disk, memory that cannot be paged out, and the window.

# anonymous COMMAND...: prints its seconds, and the most MB seen that no file stood behind.
anonymous() {
    local most=0 start=$EPOCHREALTIME kilobytes
    "$@" >/dev/null 2>&1 &
    while kilobytes=$(awk '/^(RssAnon|RssShmem|VmPTE)/ { sum += $2 } END { print sum + 0 }' "/proc/$!/status" 2>/dev/null); do
        most=$((kilobytes > most ? kilobytes : most))
        sleep 0.05
    done
    wait $!
    awk -v a="$start" -v b="$EPOCHREALTIME" -v most="$most" 'BEGIN { printf "%.1f %.0f\n", b - a, most * 1024 / 1e6 }'
}

billion=$work/billion.dat
stretched 1000000000 "$billion"
for _ in 1 2 3; do
    "$tracefin" index --clear >/dev/null
    sync
    anonymous "$tracefin" index "$billion"
done >"$work/runs"
row "\`index\` of a billion, and its memory that cannot be paged out" \
    "$(median 1 <"$work/runs") s, $(median 2 <"$work/runs") MB" "" "" "2,000 MB"
sync
measure "$tracefin" render "$billion" -o "$work/picture.png"
for _ in 1 2 3; do anonymous "$tracefin" render "$billion" -o "$work/picture.png"; done >"$work/runs"
row "Reopen a billion, and that memory" "$seconds s, $(median 2 <"$work/runs") MB" "" "" "1 s, 2,000 MB"

# The window is another program than tracefin, so it writes an index of its own.
RUNS=1 in_window "$billion"
row "In the window, one run: first picture; longest stall while it loads and writes the index" \
    "${ms[open_first]} ms; ${ms[stall_opening]} ms" "" "" "500; 50 ms"
sync
RUNS=3 KEEPS_INDEX=1 in_window "$billion" jumps frames
row "Reopened in the window; longest stall" "${ms[open_done]} ms; ${ms[stall_opening]} ms" "" "" "1,000; 50 ms"
row "The slowest of 50 jumps to a row or a time" "${ms[jump]} ms" "" "" "50 ms"
row "A frame of 40 lanes, 99th percentile; with a filter" "${ms[frame]} ms; ${ms[frame_filtered]} ms" "" "" "16 ms"
row "The same before its pages are cached" "${ms[frame_uncached]} ms" "" "" ""
"$tracefin" index --clear >/dev/null
