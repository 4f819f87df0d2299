# Lists and branches
true && echo a || echo b; false && echo c || echo d; ! true; echo $?; ! false | false; echo $?; { echo e; echo f; }

for n in 1 2 3; do if [ $n = 1 ]; then echo one; elif [ $n = 2 ]; then echo two; else echo many; fi; done; if false; then :; fi; echo $?

i=0; while [ $i -lt 5 ]; do i=$((i + 1)); [ $i = 2 ] && continue; [ $i = 4 ] && break; echo $i; done; until [ $i = 0 ]; do i=$((i - 1)); done; echo $i

for a in 1 2 3; do for b in x y; do [ $a = 2 ] && continue 2; [ $a = 3 ] && break 2; echo $a$b; done; done; set -- p q; for c do echo $c; done

echo if then fi } {; x=echo
$x one &&
    $x two |
    cat

# Functions
f() { local x=in; g "$@" more; echo $?; return 3; }; g() { echo $x $# $1; false; return; }; x=out; f arg; echo $? $x $#

f() ( cd /; x=2; exit 5 ); x=1; f; echo $? $x; g() { echo hidden; } >file; g; cat file; unset -f g; command -v g || echo gone

fact() { [ $1 -le 1 ] && echo 1 || echo $(($1 * $(fact $(($1 - 1))))); }; fact 4

f() { echo $x; sh -c 'echo $x'; }; x=1 f; echo "[$x]"; x=2 :; echo "[$x]"; echo() { printf 'own\n'; }; echo a; command echo b

eval 'x=1; echo $x' '$((x + 1))'; echo 'y=3; return 4; y=5' >lib; f() { . ./lib; echo $? $y; }; f

# Subshells
x=1; (x=2; cd /; umask 077; echo $x $(pwd) $(umask)); echo $x; echo 3 | read x; echo $x; [ $$ = $(echo $$) ] && [ $$ = $(sh -c 'echo $PPID') ] && echo same

f() { cat <<END
in $1
END
}
f a | cat; (f b); echo "$(f c)"

# Redirections
echo a >f; echo b >>f; cat <f; echo c >&2; { echo d; echo e >&2; } 2>&1 >/dev/null | cat; exec 3>g 4<f; echo h >&3; exec 3>&-; cat g - <&4; >f; wc -c f

x=1; cat <<A; cat <<'B'; cat <<-C
$x $(echo s) \$x "q" \a \
joined
A
$x \$x
B
	tabs
	C

printf '%s\n' 1 2 3 >f; while read n; do echo "<$n>"; done <f; { read a; head -n1; cat; } <f; exec >out; echo hidden; cat out >&2

printf ' a  b  c \nx\\ y\\\nz w\nr\\s\n1:2::4:\nlast' | { read a b; read c d; read -r e; IFS=: read f g; read h; echo $?; printf '<%s>' "$a" "$b" "$c" "$d" "$e" "$f" "$g" "$h"; }

# Options
set -e; false || true; false && true; ! true; if false; then :; fi; f() { false; echo tested; }; f && echo ok; (false; echo no) || echo sub; false | true; echo on; f; echo no

set -e; x=$(false; echo yes); echo $x; (exit 3); echo no

set -u; echo ${u-fine} "$@"; echo $u; echo no

set -x; a=1 echo "b c" 2>/dev/null; x=$(echo y); set +x; set -a; z=1; printenv z; set -C; echo >f; echo >f; echo >|f; echo $-

for known in ab:c :ab:c; do OPTIND=1; while getopts $known o -ac -bx -b y -z -b; do echo "$o $OPTIND ${OPTARG-unset}"; done; echo $o $OPTIND; done; set -- -a -- -c; OPTIND=1; while getopts ac o; do echo $o; done; shift $((OPTIND - 1)); echo "$@"

# Directories
mkdir -p a/b; top=$PWD; cd a/b; echo ${PWD#$top}; cd ..; echo ${PWD#$top} ${OLDPWD#$top}; cd - >/dev/null; basename "$(pwd)"; basename "$(env pwd)"

mkdir gone; cd gone; rmdir ../gone; sh -c 'echo on'; bash -c 'echo on'; (echo sub)

# Errors
cat <nope; echo $?; echo >no/where; echo $?; cd nope; echo $?; echo a >&7; echo $?; [ a -eq 1 ]; echo $?; [ a == a ]; echo $?; [ $u = a ]; echo $?; : <nope; echo no

touch plain; ./plain; echo $?; ./nope; echo $?; /tmp; echo $?; exec ./nope

readonly r=1; (r=2); (echo ${u?}); (echo ${u:?own words}); (echo $((1 / 0))); (shift); (exit x); exit 300

# Scripts
printf '#!/bin/sh -e\necho $0 $# "$1"; false; echo no' >a; printf '#!/usr/bin/env sh\necho $0 $1' >b; echo 'echo plain $1' >c; chmod +x a b c; ./a 'x y'; ./b z; ./c w; PATH=.:$PATH; b v; sh c u

sh -c 'echo $0 $1' name arg; echo 'echo $1; exit 4' | sh -s in; echo $?; sh -ec 'false; echo no'; echo $?

# Jobs and signals
(exit 3) & wait $!; echo $?; echo a >f & echo b >g & wait; cat f g; echo in | { cat & wait; }; wait 1; echo $?

sleep 5 & kill $!; wait $! 2>/dev/null; echo $?; sleep 5 & kill -s KILL $!; wait; kill -0 $! 2>/dev/null || echo gone

sh -c 'kill $$'; echo $?; sh -c 'kill -9 $$' 2>/dev/null; echo $?; env kill -USR2 $$; echo no

trap 'echo bye $?' EXIT; trap 'echo got' USR1; kill -USR1 $$; (echo sub); trap '' TERM; kill $$; sh -c 'kill $$; echo ignored'; exit 3

trap 'echo term; exit 7' TERM; (sleep 0.1; kill $$) & while :; do sleep 0.02; done

trap : USR1; sleep 60 & long=$!; while kill -USR1 $$; do sleep 0.05; done & wait $long; echo $?; trap '' USR1; kill -9 $long $!

trap 'echo no' SIGTERM; echo $?; trap 'echo no' TERM; trap - TERM; kill $$

yes | head -n 2; { yes; echo $? >&2; } | true; while :; do echo y; done | head -n 1; (trap '' PIPE; yes | true)
