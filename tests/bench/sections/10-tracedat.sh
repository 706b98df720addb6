# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A trace.dat of 18.5 million events, against KernelShark's loader, trace-cmd, and the least that any reader must do.

plain=$work/large.v6.dat
[[ -f $plain ]] || trace-cmd convert --file-version 6 --compression none -i "$large" -o "$plain" >/dev/null 2>&1

for form in "zstd:$large:22" "plain version 6:$plain:12"; do
    IFS=: read -r name file goal <<<"$form"
    in_turns "$tools/peer-load" "$file" -- "${render[@]}" "$file"
    row "File to picture, $name" "$seconds s" "KernelShark $peer_seconds s" "$faster×" "$goal×"
    row "Its peak memory" "$megabytes MB" "KernelShark $peer_megabytes MB" "$(ratio "$megabytes" "$peer_megabytes")" "0.25"
done
in_turns "${render[@]}" "$large" -- "$tracefin" explain "$large"
row "\`explain\`" "$seconds s" "\`render\` $peer_seconds s" "$slower" "2"

# trace-cmd takes minutes for the large trace.
in_turns trace-cmd report "$base" -- "$tracefin" report "$base"
row "\`report >/dev/null\` of the base recording" "$seconds s" "trace-cmd $peer_seconds s" "$faster×" "4×"

measure "$tools/floor" "$large"
floor_seconds=$seconds
in_window "$large" filters search frames
row "First picture in the window" "${ms[open_first]} ms" "" "" "500 ms"
row "A frame of 40 lanes, 99th percentile" "${ms[frame]} ms" "" "" "16 ms"
row "The same with a filter" "${ms[frame_filtered]} ms" "" "" "16 ms"
row "First rows of a task, CPU and field filter" "${ms[task_first]}, ${ms[cpu_first]}, ${ms[field_first]} ms" "" "" "100 ms"
seconds=$(ratio "${ms[field_done]}" 1000)
row "A field filter, to its end" "$seconds s" "floor $floor_seconds s" "$(ratio "$seconds" "$floor_seconds")" "1.5"
row "A text search, to its end" "$(ratio "${ms[search_done]}" 1000) s" "" "" ""
row "Longest stall while filtering and searching" "${ms[stall_filters]}, ${ms[stall_search]} ms" "" "" "50 ms"
row "Longest stall while opening" "${ms[stall_opening]} ms" "" "" "50 ms"

[[ -f $work/crowd.dat ]] || "$bench" make crowd "$work/crowd.dat"
RUNS=3 in_window "$work/crowd.dat" frames groups
row "A frame of 64 CPUs; of 600 tasks in groups, folded, compact" \
    "${ms[frame]}; ${ms[frame_groups]}, ${ms[frame_groups_folded]}, ${ms[frame_groups_compact]} ms" "" "" "16 ms"
