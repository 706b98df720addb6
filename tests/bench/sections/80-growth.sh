# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# Traces of awkward shapes, at two sizes. Ten times the input may take at most 15 times the time and the memory.

# grow SHAPE N WHAT WORD...: runs tracefin with those words, of which @ stands for the trace.
grow() {
    local shape=$1 count=$2 what=$3 size file times=() memories=()
    shift 3
    for size in $((count / 10)) "$count"; do
        file=$work/shape-$shape-$size
        [[ -e $file ]] || { "$tools/shapes" "$shape" "$size" "$file.part" && mv "$file.part" "$file"; }
        measure "$tracefin" "${@/#@/$file}"
        times+=("$seconds") memories+=("$megabytes")
    done
    row "\`$shape\` $count, $what" "${times[1]} s, ${memories[1]} MB" "a tenth: ${times[0]} s, ${memories[0]} MB" \
        "$(ratio "${times[1]}" "${times[0]}")×, $(ratio "${memories[1]}" "${memories[0]}")×" "15×"
}

grow cpus 8000 explain explain @
grow uftrace_forks 5000 info info @
for shape in json_threads marker_threads; do
    grow $shape 60000 "SQL on slices" sql @ "select count(*) from slices"
    grow $shape 60000 "export to JSON" export @ --as chrome -o /dev/null
done
grow json_args 30000 "export to JSON" export @ --as chrome -o /dev/null
grow types 10000 "export to SQLite" export @ --as sqlite -o /dev/null

# Every task of these waits behind thousands of others. Each must be explained in 2 s and 300 MB.
grow herd 20000 explain explain @
grow starved 300000 explain explain @
