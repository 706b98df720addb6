# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# How soon a new rule's track is ready, and how a million SPI transfers scroll.

cat >"$work/rules.toml" <<'END'
version = 1

[[counter]]
name = "runtime"
event = "sched_stat_runtime"
value = "runtime"
on = "cpu"

[[span]]
name = "wake_to_run"
start = { event = "sched_waking", key = "pid" }
end = { event = "sched_switch", key = "next_pid" }
label = "{comm}"
task = "pid"
on = "task"
END

# A rule runs after the load, as it does in the window, so its time is what it adds to a table that needs none.
# That is a difference, so it takes more runs to be steady.
RUNS=7 measure "$tools/floor" "$large"
floor_seconds=$seconds
RUNS=7 measure "$tracefin" table wakeups "$large" --to +1us
load_seconds=$seconds
for table in counters wake_to_run; do
    RUNS=7 measure "$tracefin" table "$table" "$large" --to +1us --rules "$work/rules.toml"
    rule_seconds=$(awk -v all="$seconds" -v load="$load_seconds" 'BEGIN { printf "%.2f", all - load }')
    row "A new rule over 18.5 million events: $table" "$rule_seconds s" "floor: $floor_seconds s" \
        "$(ratio "$rule_seconds" "$floor_seconds") × floor" "2 × floor"
done

# One transfer a message. The switches are what window-bench filters for.
make_spi_log() {
    LC_ALL=C awk '
        function emit(cpu, wait, text) {
            now += wait
            printf " rcu_preempt-15 [00%d] ..... %d.%06d: %s\n", cpu, now / 1e6, now % 1e6, text
        }
        BEGIN {
            print "# tracer: nop"
            for (i = 0; i < 1e6; i++) {
                bytes = sprintf("spi0.0 00000000bb len=2 tx=[%02x-00] rx=[00-%02x]", 128 + i % 7, i % 251)
                emit(0, 50, "spi_message_submit: spi0.0 00000000aa")
                emit(0, 2, "spi_message_start: spi0.0 00000000aa")
                emit(0, 2, "spi_transfer_start: " bytes)
                emit(0, 30 + i % 5, "spi_transfer_stop: " bytes)
                emit(0, 2, "spi_message_done: spi0.0 00000000aa len=2/2")
                if (i % 1000 == 0)
                    emit(3, 1, "sched_switch: prev_comm=rcu_preempt prev_pid=15 prev_prio=120 prev_state=S ==> " \
                        "next_comm=migration/3 next_pid=30 next_prio=0")
            }
        }'
}

spi_log=$work/spi.log
if [[ ! -f $spi_log ]]; then
    make_spi_log >"$spi_log.part"
    mv "$spi_log.part" "$spi_log"
fi
in_window "$spi_log" frames
row "A frame of a million SPI transfers, 99th percentile" "${ms[frame]} ms" "" "" "16 ms"
