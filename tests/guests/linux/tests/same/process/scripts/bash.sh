# What bash does in another way than dash
echo 'a\tb'; echo -e 'a\tb\x41'; [ a == a ] && echo same; x=1 :; echo "[$x]"; f() { local y; echo "[$y]"; }; y=1; f

set -eo pipefail; x=$(false; echo on); echo $x; false | true || echo failed; echo 'z=1' >lib; source ./lib; echo $z

touch .h a; echo .* [^b]; echo ' line ' | { read; echo "[$REPLY]"; }; echo in | { cat & wait; }; shift || echo none; printf '<%s>' "$u$@" "${@:-}" "a$@"

trap 'echo bye' EXIT; trap 'echo got' SIGUSR1; kill -SIGUSR1 $$; nope; echo $?; f() { exit 2; }; f >&2
