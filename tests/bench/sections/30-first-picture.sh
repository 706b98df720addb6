# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# How soon the window shows something of a large file, in each format that is read from its start.

for form in pftrace json; do
    [[ -f $work/first.$form ]] || "$tracefin" export "$large" --to +60s -o "$work/first.$form" 2>/dev/null
done
[[ -f $work/first.txt ]] || "$tracefin" report "$large" --to +30s >"$work/first.txt"
[[ -f $work/first.json.gz ]] || gzip -1 -k "$work/first.json"
[[ -f $work/first.txt.zst ]] || zstd -q "$work/first.txt"
[[ -f $work/first.dat.gz ]] || gzip -1 <"$large" >"$work/first.dat.gz"
for file in "$work"/first.*; do
    in_window "$file"
    row "First picture of $(basename "$file"), $(($(stat -c %s "$file") / 1000000)) MB; the whole" \
        "${ms[open_first]} ms; ${ms[open_done]} ms" "" "" "500 ms"
done
