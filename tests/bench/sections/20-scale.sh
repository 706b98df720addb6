# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# From ten million events to a billion, the window at that size, and traces of unusual shapes.

# to_picture FILE: sets what `measure` does, and $nanoseconds and $bytes for each event.
to_picture() {
    local events
    measure "$tracefin" render "$1" -o "$work/picture.png"
    events=${2:-$("$tracefin" report --count "$1")}
    nanoseconds=$(ratio "${seconds}e9" "$events")
    bytes=$(ratio "${megabytes}e6" "$events")
}

for size in 10000000:10-million 100000000:100-million 1000000000:billion; do
    name=${size#*:}
    stretched "${size%:*}" "$work/$name.dat"
    runs=3
    [[ $name != billion ]] || runs=1
    # Counting them also brings the file into the page cache.
    events=$("$tools/floor" "$work/$name.dat")
    RUNS=$runs measure "$tools/floor" "$work/$name.dat"
    floor_seconds=$seconds
    RUNS=$runs to_picture "$work/$name.dat" "$events"
    row "File to picture, $name" "$seconds s, $nanoseconds ns an event" "floor $floor_seconds s" \
        "$(ratio "$seconds" "$floor_seconds")" "2"
    row "Its peak memory" "$megabytes MB" "" "$bytes bytes an event" "14"
done

in_window "$work/billion.dat" filters search jumps sql replay frames
row "A billion: first picture in the window" "${ms[open_first]} ms" "" "" "500 ms"
row "A frame of 40 lanes, 99th percentile; with a filter" "${ms[frame]} ms; ${ms[frame_filtered]} ms" "" "" "16 ms"
row "The slowest of 50 jumps to a row or a time" "${ms[jump]} ms" "" "" "50 ms"
row "First rows of a task filter" "${ms[task_first]} ms" "" "" "100 ms"
row "Longest stall: load, filter, search, SQL, replay" \
    "${ms[stall_opening]}, ${ms[stall_filters]}, ${ms[stall_search]}, ${ms[stall_sql]}, ${ms[stall_replay]} ms" "" "" "50 ms"

{ read -r _ outside && read -r _ analysis; } < <("$bench" serial "$work/100-million.dat")
row "Serial share: between rounds; the longest analysis" "$outside%; $analysis%" "" "" "10%"
XDG_CONFIG_HOME=$work XDG_DATA_HOME=$work measure "$bench" welcome
row "Start, welcome page and exit" "$seconds s" "" "" "0.3 s"
measure "$tracefin" info "$root/resources/example.dat"
row "\`info\` on the example" "$seconds s" "" "" "0.05 s"

for shape in busy-cpu short-lives silence; do
    [[ -f $work/$shape.dat ]] || "$bench" make "$shape" "$work/$shape.dat"
    to_picture "$work/$shape.dat"
    in_window "$work/$shape.dat" frames
    row "$shape: to picture; first picture; a frame" "$seconds s, $megabytes MB; ${ms[open_first]} ms; ${ms[frame]} ms" "" \
        "$nanoseconds ns an event" ""
done
