# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# Large Perfetto and JSON files, which are exported from the large trace; and queries on 100 million events.

load_exported() {
    local title=$1 file=$work/$2 size
    shift 2
    [[ -f $file ]] || "$tracefin" export "$large" -o "$file" "$@"
    size=$(($(stat -c %s "$file") / 1000000))
    measure "$tracefin" info --no-cache "$file"
    row "Load $size MB of $title" "$seconds s, $megabytes MB" "" "$(ratio "$size" "$seconds") MB/s" "200 MB/s"
}

load_exported "Perfetto" large.pftrace --cpu 0-4
load_exported "Chrome JSON" large.json

stretched 100000000 "$work/100-million.dat"
# Without the load that precedes it.
time_query() {
    for _ in 1 2 3; do
        "$tracefin" sql "$work/100-million.dat" "$1" --time 2>&1 >/dev/null | sed -n 's/.*The query took //p'
    done | awk '{ print $2 == "ms" ? $1 : $1 * 1000 }' | median 1
}
row "SQL: one second of switches, by task" "$(time_query "select next_comm, count(*) from sched_switch
    where ts_ns between (trace_start() + trace_end()) / 2 and (trace_start() + trace_end()) / 2 + 1e9 group by 1") ms" "" "" "200 ms"
row "SQL: count every switch" "$(time_query "select count(*) from sched_switch") ms" "" "" ""
