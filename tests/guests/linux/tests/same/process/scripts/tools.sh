# echo and printf
echo -n a; echo -e 'b\tc\0101\101\x41' -n; echo 'd\ce'; echo; env echo -n a; env echo 'b\tc'; env echo -e 'b\tc\0101\x41\cd'; env echo -- -x

for p in printf 'env printf'; do $p '%s|%5s|%-5s|%.2s|%c|%%|%b|\101\x41\n' a b c def gh 'i\tj'; $p '%d %+d %05d %.3d %x %#X %#o %u %*d\n' -1 2 -3 4 255 255 8 0x10 4 "'a"; $p '%s=%s\n' a 1 b; $p '%.2f %8.1e %f\n' 3.14159 1234.5 2; done

printf '%d\n' 1a x; echo $?; echo a >/dev/full; echo $?; env echo a >/dev/full; echo $?

# test
touch e; echo x >f; mkdir d; for t in '-e e' '-s e' '-s f' '-f d' '-d d' '-x d' '-z' '! -n' '1 -lt 2' 'a != a' '! a = b' '-e e -a -e no' '( a = b ) -o x' 'f -ef ./f' '-t 1' ''; do [ $t ]; a=$?; env test $t; echo "$t: $a $?"; done

# Reading files
echo a >f; echo b | cat f - f; cat nope 'no pe' . f; echo $?; cat f >>f; echo c | tee g -a f; cat f g; printf 'd\n\ne' | cat -n - f

seq 12 >f; head f | tail -n 2; head -3 f; head -c 5 f; head -n -10 f; head -c -20 f; tail -2 f; tail -n +11 f; tail -c 3 f; tail -c +25 f; head -n1 f nope f; printf 'a\nb' | tail -n1; head -c 1K /dev/zero | wc -c

printf 'one two\n three\n' >f; seq 100 >g; wc f; wc <f; cat f | wc; wc -l f g; cat f | wc -l; wc -w -c f nope; wc -m <g

printf 'b\nB\n10\n9\n-1\n-2.5\na\nb\n1.50\n1.5' >f; sort f; sort -r f; sort -n f; sort -u f; sort -rnu f; sort -f f; sort f | uniq; sort f | uniq -c; sort nope

printf 'b 10 x\na  9 y\nc 9 w\nd\n' >f; sort -k2 f; sort -k 2,2n -k3r f; sort -rnk2 f; sort -su -k2,2n f; tr ' ' : <f | sort -t: -k3

printf 'a:b:c\nnone\n' >f; cut -d: -f2 f; cut -d : -f 1,3- f; cut -c-2,4 f

echo 'Hello,  World' >f; tr a-z A-Z <f; tr -d 'l\n' <f; tr -s ' l' <f; tr '[:upper:]' '[:lower:]' <f; tr -cs '[:alpha:]' '\n' <f; tr a-o x- <f; tr -cd '\110e' <f

# Arguments
seq 3; seq -1 1; seq 9 -4 0; seq 2 1; seq -s, 3; yes a b | head -n 2; basename /a/b.c/ .c; basename /; basename .c .c; dirname /a/b/ a /a / a//b

env -i B=1 A=2 /usr/bin/env; X=1 env -u X printenv X; echo $?; env X=2 sh -c 'echo $X'; env -i sh -c 'echo ok'; env ./nope; echo $?; env /tmp; echo $?

true; env true; env false; echo $?; sleep 0.01 0.01s; uname; uname -s -o

# Changing files
mkdir a a b/c; echo $?; mkdir -p b/c/d a; touch b/f b/.h no/f; ls; ls -a b; ls -A b a nope b/f; echo $?; ls -d b; rmdir a b; mkdir -p b/f/g

mkdir -p d/e; touch d/e/f g; rm d nope; echo $?; rm -f nope; rm -r d; rm g; ls

echo a >f; mkdir d; cp f g; cp f g d; mv g h; mv h d; cp nope d e 2>/dev/null d; mv nope d; ls . d; cat d/h; chmod 700 f; [ -x f ] && chmod a-x,g+w f; [ -x f ]; echo $?; chmod +x nope
mkdir -p t/u; echo b >t/u/g; chmod 777 t/u/g; cp -R t copy; cp -r t copy; cp -rp t/. d; cp t nope; ls copy copy/t d; cat copy/u/g; [ -x d/u/g ] && [ ! d/u/g -nt t/u/g ]; echo $?
