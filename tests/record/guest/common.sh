# shellcheck shell=sh
# Runs in the guest, ahead of the scenes. Each leaves NAME.dat, NAME.log and NAME.status for guest-test to judge.
T=/sys/kernel/tracing

# Reading the symbols takes an emulator seconds, so only the first scene has the real ones.
few_symbols() { head -n 100 /proc/kallsyms >/tmp/symbols && mount --bind /tmp/symbols /proc/kallsyms; }

state() {
    for file in current_tracer tracing_on trace_clock buffer_size_kb buffer_percent set_event set_event_pid \
        set_ftrace_pid set_ftrace_notrace_pid set_graph_function max_graph_depth trace_options; do
        echo "$file: $(cat "$T/$file")"
    done
    cat "$T/osnoise/print_stack" 2>/dev/null
    ls "$T/instances"
}

start() {
    name=$1 && shift
    echo "scene: $name"
    tracefin-record --progress json -o "$name.dat" "$@" 2>"$name.log" &
    recorder=$!
}
running() { [ -e "/proc/$recorder/fd/2" ]; }
await() { while running && ! grep -qs "$1" "$name.log"; do sleep 0.1; done; }
finish() { wait "$recorder"; echo $? >"$name.status"; }
scene() { start "$@"; finish; }

await_events() { await '"bytes":[1-9]'; }
