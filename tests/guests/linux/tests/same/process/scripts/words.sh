# Quotes and fields
printf '<%s>' a\ b 'c d' "e  f" "" '' a""b "a\b" "a\\b" "\$x" '\' "\"" \
    joined\
lines a#b $ "$" # a comment

x=' a  b '; e=; printf '<%s>' $x "$x" p${x}q $e "$e" $e"" ""$x $x""

IFS=:; x='a::b:'; printf '<%s>' $x; x=':a'; printf '<%s>' $x a:b; IFS=' :'; x=' a : b  c:: d '; printf '<%s>' $x; IFS=; printf '<%s>' $x

set -- 'a b' '' c; printf '<%s>' $# "$@" $@ "$*" $* "x$@y" "${2}" "$4"; IFS=-; x=$*; echo "$*" "$x"; set --; printf '<%s>' "$@" "$*" "a$@" $#

set -- 1 2 3 4 5 6 7 8 9 ten; echo $10 ${10}; shift 8; echo "$@"; shift; echo "$@"

# Parameters
e=; s=set; printf '<%s>' ${u-a b} "${u-a b}" ${e-d} ${e:-d} ${s:+"x y"} ${u+x} "${u:-'q'}" ${u:-'q r'} "${u:-"a  b"}" ${n=new} $n ${#s} ${#u}

p=/a/b.c/d.tar.gz; q='*.'; printf '<%s>' ${p#*/} ${p##*/} ${p%.*} "${p%%.*}" ${p#x} "${p#$q}" "${p#"$q"}" "${p%[a-z]?}" "${p#'/a'}"

HOME=/h; x=~/a:~/b; export y=~/c; echo ~ ~/d "~" \~ a~ $x $y

v='a  b'; export w=$v; readonly r=$v; f() { local l=$v; echo "$l"; }; f; echo "$w" "$r"

a=1; a=2 b=$a env | sort | while read -r line; do case $line in [ab]=*) echo $line; esac; done; echo $a

# Commands in words
echo "$(echo "a  b"; echo; echo)" $(echo c  d) `echo e` "`echo \"f\"`" `echo \`echo g\`` $(case x in x) echo h;; esac) $( (echo i) ) $()

x=$(exit 3); echo $?; echo $(exit 4); echo $?; x=$(false) y=1; echo $?; false; x=1; echo $?; false; echo $(echo $?)

x=$(seq 25000); echo "$x" | wc -l; (echo ${#x})

# Arithmetic
x=7; echo $((1 + 2 * 3)) $(((1 + 2) * 3)) $((x / 2)) $((-x % 3)) $((1 << 4 | 1)) $((x > 3 && x < 9)) $((x ? 010 : 2)) $((0xff ^ ~0)) $((!u)) $(($x-1))

x=1; : $((x += 2)) $((y = z = x * 2)) $((0 && (x = 9))) $((1 || 1 / 0)); echo $x $y $z $((9223372036854775807))

# Patterns
mkdir d e; touch a1 a2 b1 .h 'c d' d/x e/x e/y; echo * a? [ab]1 [!a]? */x */ d/* no* '*' "a"* [[:alpha:]][[:digit:]] [ a[; x='a*'; echo $x "$x"; set -f; echo *

for w in a ab '*' ']' - ''; do case $w in a | x) echo one;; a*) echo more;; \*) echo star;; []-]) echo set;; '') echo empty; esac; done

touch .h; echo .*; case b in [^a]) echo negated;; *) echo literal;; esac
