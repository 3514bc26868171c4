# Runs one Go test binary for `go test -exec`. Prints the word in $1 if the testing package itself
# finished: only that writes the log, so lines printed by an init function or TestMain do not earn it.
word=$1 binary=$2 log=${0%/*}/$$.log
shift 2
"$binary" "-test.testlogfile=$log" "$@"
status=$?
[ -s "$log" ] && printf '%s\n' "$word"
rm -f "$log"
exit $status
