# Bash completion for palettize. Options and their values come from the command's own help.

_palettize() {
  local current=$2 previous=$3 words
  if ((COMP_CWORD == 1)); then
    words="compress reconstruct quantize animate cluster batch palette compare --help --version"
  else
    local help
    help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $current == -* ]]; then
      words=$(grep -oE '^  (-.,)?--[a-z-]+' <<<"$help" | grep -oE -- '--[a-z-]+')
    elif [[ $previous == --* && $help =~ [\ ,]"$previous"\ ([a-z0-9+-]+(\|[a-z0-9+-]+)+) ]]; then
      words=${BASH_REMATCH[1]//|/ }
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _palettize palettize
