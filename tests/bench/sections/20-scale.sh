# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A hundred million events, with and without an index; the start; and traces of unusual shapes.

huge=$work/100-million.dat
stretched 100000000 "$huge"
in_turns "$tools/floor" "$huge" -- "${render[@]}" "$huge"
row "File to picture, 100 million" "$seconds s, $megabytes MB" "floor $peer_seconds s" "$slower" "2"
"$tracefin" index "$huge" >/dev/null
sync
in_turns "$tools/floor" "$huge" -- "$tracefin" render "$huge" -o "$work/picture.png"
row "The same with an index" "$seconds s" "floor $peer_seconds s" "$slower" "0.25"
"$tracefin" index --clear >/dev/null

{ read -r _ outside && read -r _ analysis; } < <("$bench" serial "$huge")
row "Serial share: between rounds; the longest analysis" "$outside%; $analysis%" "" "" "10%"
XDG_CONFIG_HOME=$work XDG_DATA_HOME=$work measure "$bench" welcome
row "Start, welcome page and exit" "$seconds s" "" "" "0.3 s"
measure "$tracefin" info "$root/resources/example.dat"
row "\`info\` on the example" "$seconds s" "" "" "0.05 s"

for shape in busy-cpu short-lives silence; do
    [[ -f $work/$shape.dat ]] || "$bench" make "$shape" "$work/$shape.dat"
    measure "${render[@]}" "$work/$shape.dat"
    RUNS=3 in_window "$work/$shape.dat" frames
    row "$shape: to picture; first picture; a frame" "$seconds s, $megabytes MB; ${ms[open_first]} ms; ${ms[frame]} ms" "" "" ""
done
