# Makes the wrappers:  awk -f generate.awk PREPROCESSED_MPI_H calls.txt
# With -v list=1 it prints each call and its parameters instead.

BEGIN {
    split("count bigcount counts type types rootcount rootcounts roottype partitions peer root " \
          "comm win request requests length flag index outcount indices status statuses " \
          "level name session file newfile oldfile tag", words)
    for (i in words)
        is_role[words[i]] = 1
    if (!list)
        print "/* Made by generate.awk from calls.txt. */\n#include \"pmpi/call.h\"\n#include \"pmpi/exports.h\""
}

FILENAME == ARGV[1] {
    for (i = split($0, words, /[^A-Za-z0-9_]+/); i > 0; i--)
        declared[words[i]] = 1
    next
}

/^#/ || NF == 0 { next }

{
    payload = $3
    forms = $4
    parameters = ""
    for (i = 5; i <= NF; i++)
        parameters = parameters " " $i
    both_widths($1, $2, parameters)

    sub(/ status$/, "", parameters)
    if (forms ~ /i/)
        both_widths(nonblocking($1), $2 == "io" ? "io" : "local", parameters " request")
    if (forms ~ /p/)
        both_widths($1 "_init", "prepare", parameters (parameters ~ / tag/ ? "" : " info") " request")
}

function nonblocking(name) {
    return sub(/_/, "_i", name) && name ~ /^(Buffer|Comm|File|Session)_/ ? name : "I" tolower($1)
}

function both_widths(name, behaviour, parameters) {
    all_languages(name, "", behaviour, parameters)
    if (forms ~ /c/)
        all_languages(name, "_c", behaviour, parameters)
}

# A call that is not yet in the library's version of the standard may be there as an extension.
function all_languages(name, width, behaviour, parameters,    fortran, count, forms08, i) {
    if (("PMPI_" name width) in declared)
        name = "MPI_" name
    else if (("PMPIX_" name width) in declared)
        name = "MPIX_" name
    else
        return
    if (list) {
        print name width parameters
        return
    }
    facts = sprintf(".name = \"%s%s\", .function = %d, .large = %d,\n" \
                    "        .behaviour = MPROOF_CALL_%s, .payload = MPROOF_PAYLOAD_%s,",
                    name, width, functions++, width != "", toupper(behaviour), toupper(payload))
    gate(name width, "C", parameters)
    exported = exported "\n    \"" name width "\\0\""

    fortran = tolower(name)
    gsub(/ [a-z]+:c/, "", parameters)
    # MPI_Pcontrol has no ierror, except in MPICH's mpi_f08.
    parameters = parameters (behaviour == "control" ? " unread" : " ierror")
    count = split(parameters ~ /buf / ? "_f08 _f08ts" : "_f08", forms08)
    for (i = 1; i <= count; i++) {
        gate(fortran width forms08[i] "_", "F08", parameters)
        if (width)
            gate(fortran forms08[i] "_large_", "F08", parameters) # before MPI 4.1 gave a name
    }
    if (width)
        return
    gate(fortran "_", "FORTRAN", parameters)
    printf "__typeof__(gate_%s_) %s__ __attribute__((alias(\"%s_\"), visibility(\"default\")));\n",
           fortran, fortran, fortran
    if (forms ~ /t/)
        gate(fortran "_cptr_", "FORTRAN", parameters)
}

function gate(symbol, language, parameters,    names, count, i, role, roles, formal, saved, actual, head) {
    count = split(parameters, names)
    for (i = 1; i <= count; i++) {
        role = names[i]
        if (sub(/:text/, "", role) && language != "C")
            names[++count] = "hidden"
        sub(/:c/, "", role)
        if (role in is_role || role == "ierror")
            roles = roles sprintf("[MPROOF_ARG_%s] = %d, ", toupper(role), i)
        formal = formal (i > 1 ? ", " : "") "mproof_word a" i
        saved = saved ", a" i
        actual = actual (i > 1 ? ", " : "") "args[" i "]"
    }
    # The C name differs from the symbol, which mpi.h declares with other types.
    head = sprintf("MPROOF_GATE mproof_word gate_%s(%s)", symbol, count ? formal : "void")
    printf "\n%s __asm__(\"%s\");\n%s\n{\n", head, symbol, head
    printf "    MPROOF_%sGATE_FRAME;\n", facts ~ /CALL_POLL/ ? "POLL_" : ""
    printf "    static const struct mproof_entry entry = {\n        %s\n", facts
    printf "        .symbol = \"%s\", .language = MPROOF_%s,\n", symbol, language
    printf "        .position = {%s}};\n", roles ? roles : "0"
    printf "    mproof_word args[] = {0%s};\n", saved
    printf "    MPROOF_FORWARD(%s, %s);\n}\n", forms ~ /q/ && facts !~ /PREPARE|large = 1/ ? "_inline" : "", count ? actual : "0"
}

END {
    if (list)
        exit
    printf "\n_Static_assert(%d <= MPROOF_FUNCTIONS, \"too many functions\");\n", functions
    print "\nconst char mproof_exported_calls[] =" exported ";"
}
