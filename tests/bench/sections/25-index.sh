# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The index on disk: opening with and without it, memory that cannot be paged out, and each format's first picture.

median() { sort -n | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }
# in_turns PEER FILE FLAG...: sets the medians $seconds, $peer_seconds and $quotient of five runs of each.
in_turns() {
    local turn
    for turn in 1 2 3 4 5; do
        RUNS=1 measure "$1" "$2"
        peer_seconds=$seconds
        RUNS=1 measure "$tracefin" render "${@:2}" -o "$work/picture.png"
        echo "$seconds $peer_seconds $(ratio "$seconds" "$peer_seconds") $(ratio "$peer_seconds" "$seconds") $turn"
    done >"$work/turns"
    seconds=$(cut -d' ' -f1 "$work/turns" | median)
    peer_seconds=$(cut -d' ' -f2 "$work/turns" | median)
    quotient=$(cut -d' ' -f3 "$work/turns" | median)
    inverse=$(cut -d' ' -f4 "$work/turns" | median)
}
# anonymous COMMAND...: sets $seconds, and $megabytes to the most memory seen that no file stood behind.
anonymous() {
    local most=0 start=$EPOCHREALTIME kilobytes
    "$@" >/dev/null 2>&1 &
    while kilobytes=$(awk '/^(RssAnon|RssShmem|VmPTE)/ { sum += $2 } END { print sum + 0 }' "/proc/$!/status" 2>/dev/null); do
        most=$((kilobytes > most ? kilobytes : most))
        sleep 0.02
    done
    wait $!
    megabytes=$((most * 1024 / 1000000))
    seconds=$(awk -v a="$start" -v b="$EPOCHREALTIME" 'BEGIN { printf "%.1f", b - a }')
}

in_turns "$tools/peer-load" "$large" --no-cache
row "First open of 18.5 million" "$seconds s" "KernelShark $peer_seconds s" "$inverse×" "22×"

stretched 100000000 "$work/100-million.dat"
in_turns "$tools/floor" "$work/100-million.dat" --no-cache
row "First open of 100 million" "$seconds s" "floor $peer_seconds s" "$quotient" "2.0"
"$tracefin" index "$work/100-million.dat" >/dev/null
in_turns "$tools/floor" "$work/100-million.dat"
row "Reopen 100 million" "$seconds s" "floor $peer_seconds s" "$quotient" "0.25"

stretched 1000000000 "$work/billion.dat"
anonymous "$tracefin" index "$work/billion.dat"
row "\`index\` of a billion, and its memory that cannot be paged out" "$seconds s, $megabytes MB" "" "" "2,000 MB"
seconds=$(for _ in 1 2 3 4 5; do
    RUNS=1 measure "$tracefin" render "$work/billion.dat" -o "$work/picture.png"
    echo "$seconds"
done | median)
row "Reopen a billion" "$seconds s" "" "" "1 s"
anonymous "$tracefin" render "$work/billion.dat" -o "$work/picture.png"
row "Its memory that cannot be paged out" "$megabytes MB" "" "" "2,000 MB"

# The window is another program than tracefin, so it writes an index of its own.
in_window "$work/billion.dat"
row "A billion in the window: longest stall while it loads and writes the index" "${ms[stall_opening]} ms" "" "" "50 ms"
KEEPS_INDEX=1 in_window "$work/billion.dat" filters frames
row "Reopened in the window; longest stall" "${ms[open_done]} ms; ${ms[stall_opening]} ms" "" "" "1,000; 50 ms"
row "First rows of a task filter; longest stall" "${ms[task_first]} ms; ${ms[stall_filters]} ms" "" "" "100; 50 ms"
row "A frame of 40 lanes, 99th percentile; with a filter" "${ms[frame]} ms; ${ms[frame_filtered]} ms" "" "" "16 ms"
row "The same before its pages are cached" "${ms[frame_uncached]} ms" "" "" ""

for form in pftrace json; do
    [[ -f $work/first.$form ]] || "$tracefin" export "$large" --to +60s -o "$work/first.$form" 2>/dev/null
done
[[ -f $work/first.txt ]] || "$tracefin" report "$large" --to +30s >"$work/first.txt"
[[ -f $work/first.json.gz ]] || gzip -1 -k "$work/first.json"
[[ -f $work/first.txt.zst ]] || zstd -q "$work/first.txt"
[[ -f $work/first.dat.gz ]] || gzip -1 <"$large" >"$work/first.dat.gz"
for file in "$work"/first.*; do
    for _ in 1 2 3 4 5; do
        in_window "$file"
        echo "${ms[open_first]} ${ms[open_done]}"
    done >"$work/turns"
    row "First picture of $(basename "$file"); the whole" \
        "$(cut -d' ' -f1 "$work/turns" | median) ms; $(cut -d' ' -f2 "$work/turns" | median) ms" "" "" "500 ms"
done
"$tracefin" index --clear >/dev/null
