# shellcheck shell=bash
# Sourced by the two scripts beside it. They stop at the first step that fails, and end with the time
# of each step.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export CI=true

finished=''
trap 'printf "\nSeconds  Step\n%s%7d  in all\n" "$finished" $SECONDS' EXIT

step() {
  local start=$SECONDS line
  printf '\n#### %s\n' "$*"
  "$@"
  printf -v line '%7d  %s\n' $((SECONDS - start)) "$*"
  finished+=$line
}
