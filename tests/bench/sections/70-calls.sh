# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# Ten million calls, against uftrace.

install_packages bench-calls

call_count=10000000
call_data=$work/calls.data
if [[ ! -d $call_data ]]; then
    g++ -O1 -pg -pthread "$root/tests/bench/many_calls.cc" -o "$work/many-calls"
    (cd "$work" && uftrace record --no-event -d "$call_data.part" ./many-calls $call_count)
    mv "$call_data.part" "$call_data"
fi

in_turns uftrace report --no-pager -d "$call_data" -- "$tracefin" table functions --no-cache "$call_data"
row "Function table of 10 million calls; uftrace report" "$seconds s" "$peer_seconds s" "$faster×" "15×"
row "Peak memory for those calls" "$megabytes MB" "" "$(ratio "$megabytes" $((call_count / 1000000))) bytes a call" "24"

in_window "$call_data" flame frames
row "Flame graph of a new range with nearly all of them" "${ms[flame]} ms" "" "" "200 ms"
row "A frame with every level of them, 99th percentile" "${ms[frame]} ms" "" "" "16 ms"
