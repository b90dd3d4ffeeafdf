# Reads Automake's .trs files and the logs beside them. Automake counts files; this counts the
# cases in them, from the summaries of pytest and cmocka.

function read_log(path,    line, words, count, i) {
    while ((getline line < path) > 0) {
        sub(/\] [a-z_]+:/, "]", line) # some versions of cmocka name the group here
        count = split(line, words, /[][ ,]+/)
        if (line ~ /^\[  (PASSED|FAILED|SKIPPED) +\] [0-9]+ test/)
            total[tolower(words[2])] += words[3]
        else if (line ~ /^[0-9]+ [a-z]+(, [0-9]+ [a-z]+)* in [0-9.]+s/)
            for (i = 1; i < count; i += 2)
                total[words[i + 1] ~ /^error/ ? "failed" : words[i + 1]] += words[i]
    }
    close(path)
}

$1 == ":global-test-result:" {
    outcome = $2 == "PASS" ? "passed" : $2 == "SKIP" ? "skipped" : "failed"
    before = outcome == "failed" ? total["failed"] : total["passed"] + total["skipped"]
    read_log(substr(FILENAME, 1, length(FILENAME) - 3) "log")
    # A crash leaves no summary, and a plain script has none.
    if (before == (outcome == "failed" ? total["failed"] : total["passed"] + total["skipped"]))
        total[outcome]++
}

END {
    printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"]
}
