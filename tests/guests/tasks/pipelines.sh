# For any POSIX shell that finds the usual tools.
printf '%s\n' pear apple fig apple | sort | uniq -c | sort -rn | head -n 1
seq 1 20000 | tr 1 7 | head -n 2
echo "$(echo inner | cat) $( (exit 3); echo $?)"
trap 'echo caught' USR1
kill -USR1 $$
sleep 100 &
kill $!
wait $! 2>/dev/null
echo "status $?"
cat >file <<END
written
END
cat file
