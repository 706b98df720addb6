# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A trace.dat of 18.5 million events, against KernelShark's loader, trace-cmd, and the least that any reader must do.

plain=$work/large.v6.dat
[[ -f $plain ]] || trace-cmd convert --file-version 6 --compression none -i "$large" -o "$plain" >/dev/null 2>&1

measure "$tools/floor" "$large"
floor_seconds=$seconds
for form in "zstd:$large:18" "plain version 6:$plain:12"; do
    IFS=: read -r name file goal <<<"$form"
    RUNS=1 measure "$tools/peer-load" "$file"
    peer_seconds=$seconds peer_megabytes=$megabytes
    measure "$tracefin" render "$file" -o "$work/picture.png"
    row "File to picture, $name" "$seconds s" "KernelShark $peer_seconds s" "$(ratio "$peer_seconds" "$seconds")×" "$goal×"
    row "Its peak memory" "$megabytes MB" "KernelShark $peer_megabytes MB" "$(ratio "$megabytes" "$peer_megabytes")" "0.25"
    [[ $name != zstd ]] || render_seconds=$seconds
done
row "File to picture, against the floor" "$render_seconds s" "floor $floor_seconds s" "$(ratio "$render_seconds" "$floor_seconds")" ""
measure "$tracefin" explain "$large"
row "\`explain\`" "$seconds s" "\`render\` $render_seconds s" "$(ratio "$seconds" "$render_seconds")" "2"

# The search's peer is this report piped to grep, which can only be slower.
RUNS=1 measure trace-cmd report "$large"
report_seconds=$seconds
RUNS=1 measure "$tracefin" report "$large"
row "\`report >/dev/null\`" "$seconds s" "trace-cmd $report_seconds s" "$(ratio "$report_seconds" "$seconds")×" "4×"

in_window "$large" filters search frames
row "First picture in the window" "${ms[open_first]} ms" "" "" "500 ms"
row "A frame of 40 lanes, 99th percentile" "${ms[frame]} ms" "" "" "16 ms"
row "The same with a filter" "${ms[frame_filtered]} ms" "" "" "16 ms"
row "First rows of a task, CPU and field filter" "${ms[task_first]}, ${ms[cpu_first]}, ${ms[field_first]} ms" "" "" "100 ms"
seconds=$(ratio "${ms[field_done]}" 1000)
row "A field filter, to its end" "$seconds s" "floor $floor_seconds s" "$(ratio "$seconds" "$floor_seconds")" "1.5"
seconds=$(ratio "${ms[search_done]}" 1000)
row "A text search, to its end" "$seconds s" "trace-cmd $report_seconds s" "$(ratio "$report_seconds" "$seconds")×" "5×"
row "Longest stall while filtering and searching" "${ms[stall_filters]}, ${ms[stall_search]} ms" "" "" "50 ms"
row "Longest stall while opening" "${ms[stall_opening]} ms" "" "" "50 ms"

[[ -f $work/crowd.dat ]] || "$bench" make crowd "$work/crowd.dat"
for file in "$large" "$work/crowd.dat"; do
    in_window "$file" frames groups
    row "$(basename "$file"): a frame of its CPUs; of 600 tasks in groups, folded, compact" \
        "${ms[frame]}; ${ms[frame_groups]}, ${ms[frame_groups_folded]}, ${ms[frame_groups_compact]} ms" "" "" "16 ms"
done
