# shellcheck shell=bash
# shellcheck disable=SC2154 # Nix sets $out.

# In nixpkgs it is the fixup phase that compresses the pages.
installManPage() {
  local page folder
  for page; do
    folder=$out/share/man/man${page##*.}
    install -Dm644 "$page" -t "$folder"
    gzip -n "$folder/${page##*/}"
  done
}

# Only the form `--cmd NAME (--SHELL FILE)...`.
installShellCompletion() {
  local name file
  while (($#)); do
    case $1 in
    --cmd) name=$2 && shift 2 && continue ;;
    --bash) file=$out/share/bash-completion/completions/$name.bash ;;
    --fish) file=$out/share/fish/vendor_completions.d/$name.fish ;;
    --zsh) file=$out/share/zsh/site-functions/_$name ;;
    *) echo "the stand-in's installShellCompletion does not model $1" >&2 && return 1 ;;
    esac
    mkdir -p "${file%/*}"
    cat "$2" >"$file"
    [[ -s $file ]] || { echo "$file is empty" >&2 && return 1; }
    shift 2
  done
}
