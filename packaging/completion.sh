# Bash completion for verbscope and verbscope-mpirun. It takes all its words from their --help.
# shellcheck shell=bash

# The first column of a help's table: the commands, or the demos.
_verbscope_names() {
  sed -nE 's/^  ([a-z][a-z0-9-]*)  +[^ ].*/\1/p' <<<"$1"
}

# The synopsis and the first column of the table of options.
_verbscope_syntax() {
  sed -nE '1,/^$/{/^([Uu]sage:| )/p}; s/^ {2,6}(-([^ ]| [^ ])*).*/\1/p' <<<"$1"
}

# What stands for the option's value, such as TRACE or perfetto|otf2; nothing if it takes none.
_verbscope_value() {
  [[ $2 =~ ^-[-a-zA-Z0-9]+$ && $1 =~ [[:space:][]$2(,\ --[-a-z0-9]+)?\ ([A-Z][A-Za-z.]*|[a-z0-9]+\|[a-z0-9|]+) ]] &&
    echo "${BASH_REMATCH[2]}"
}

_verbscope_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

# The job's own command begins at word $1.
_verbscope_job() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif [[ $1 -eq $COMP_CWORD && ${COMP_WORDS[$1]} != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[$1]}")
  fi
}

# Where it offers nothing, bash offers files.
_verbscope() {
  local program=${COMP_WORDS[0]/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]}
  local help syntax value='' at=1 command=()
  COMPREPLY=()

  if [[ $program != *-mpirun && $COMP_CWORD -gt 1 ]]; then
    at=2
    [[ ${COMP_WORDS[1]} == help ]] || command=("${COMP_WORDS[1]}")
  fi
  help=$("$program" "${command[@]}" --help 2>/dev/null) || return 0
  syntax=$(_verbscope_syntax "$help")

  for (( ; at < COMP_CWORD; at++)); do
    # Bash cuts words at these: --fault=cut:between=0-1.
    if [[ ${COMP_WORDS[at]} == [=:] ]]; then
      value=${value:-REST}
    elif [[ $value ]]; then
      value=''
    elif [[ ${COMP_WORDS[at]} == -* && ${COMP_WORDS[at]} != -- ]]; then
      value=$(_verbscope_value "$syntax" "${COMP_WORDS[at]}")
    elif [[ $syntax == *'-- COMMAND'* || $syntax == *PROGRAM* ]]; then
      [[ ${COMP_WORDS[at]} != -- ]] || ((at++))
      _verbscope_job "$at"
      return 0
    fi
  done

  if [[ $value == *'|'* ]]; then
    _verbscope_offer "${value//|/ }"
  elif [[ $value ]]; then
    return 0
  elif [[ $word == -* ]]; then
    _verbscope_offer "--help $(grep -oE -- '(^|[ [])--?[a-zA-Z][-a-z0-9]*' <<<"$syntax" | tr -d ' [')"
  elif [[ ${syntax%%$'\n'*} == *' NAME' || ${syntax%%$'\n'*} == *' COMMAND '* ]]; then
    _verbscope_offer "$(_verbscope_names "$help")"
  fi
}

complete -o default -F _verbscope verbscope verbscope-mpirun
