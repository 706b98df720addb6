# shellcheck shell=sh disable=SC2154 # It runs after common.sh, on the PREEMPT_RT kernel.

few_symbols
# An emulator cannot keep up with the usual period, nor log each noise of 5 us.
echo 20000 >"$T/osnoise/timerlat_period_us"
echo 2000 >"$T/tracing_thresh"
echo 1000 >"$T/buffer_size_kb"
state >state.before

for tracer in timerlat osnoise; do
    start $tracer --preset $tracer --stop-on-latency 400ms --duration 60s
    # On Linux 6.12 the threads of osnoise begin only after a second.
    await '"elapsed_ns":[2-9][0-9]\{9\}'
    hog 1 700 >/dev/null &
    hog=$!
    finish; kill $hog
done
scene quiet --preset timerlat --stop-on-latency 50s --duration 1s
state >state.after
