# Completion of qsim's command line in bash. qsim itself says what fits: see shell/completion.h.

_qsim() {
    # bash also splits at = and :, so join the pieces that had no space between them.
    local line=${COMP_LINE:0:COMP_POINT} words=() piece rest
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        rest=${line#"${line%%[![:space:]]*}"}
        if [[ $rest != "$line" || ${#words[@]} -eq 0 ]]; then
            words+=("")
        fi
        words[-1]+=${rest:0:${#piece}}
        line=${rest:${#piece}}
    done

    local paths candidate
    COMPREPLY=()
    {
        read -r paths _
        while IFS=: read -r candidate _; do
            COMPREPLY+=("$candidate")
        done
    } < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

    # The defaults quote a path as it was begun, but apply only where nothing else fits.
    if [[ $paths == folders ]]; then
        compopt -o dirnames
    elif [[ $paths == none ]]; then
        :
    elif [[ ${#COMPREPLY[@]} -eq 0 ]]; then
        compopt -o default
    elif [[ $2 ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
}

complete -F _qsim qsim
