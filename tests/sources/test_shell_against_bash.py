"""Small scripts run in real bash. Every word that the reader claims to know must be bash's."""

import random
import re
import shutil
import subprocess

import pytest

from warmup_cli.core.errors import NotRead
from warmup_cli.sources.shell.evaluator import commands_of
from warmup_cli.sources.shell.words import spelled

BASH = shutil.which("bash")
WORD, SCRIPT = "\x1f", "\x1e"
STUB = "exec 3>&1 >/dev/null; launch() { printf '\\037%s' go \"$@\" >&3; }\n"

# Each <kind> becomes one of its forms, one a line, in which ¶ is a line break.
FORMS = {
    "n": "N\nM\nK",
    "s": "S\nT\nF",
    "a": "A\nB",
    "digit": "0\n1\n2\n3",
    "int": "1\n2\n3\n4\n8\n16\n100",
    "plain": "a\nab\ncosine\n1e-4\n0,1,2\nx/y.z.json\nTrue\n<int>",
    "op": "+\n-\n*",
    "order": "-eq\n-ne\n-lt\n-le\n-gt\n-ge",
    "term": "<int>\n<n>\n$<n>\n${<n>}\n${#<a>[@]}\n(<sum>)\n${U:-<int>}",
    "sum": """<term>
        <term> <op> <term>
        <term><op><int>
        <term> <op> <term> / <int>
        (<term> + <int> - 1) / <int>
        -<int> * <term> % <int>
        <term> > <term> ? <term> : <term>
        <term> == <int> || <n> != 2 && <n>
        2 ** <digit>""",
    "number": r"""<int>
        $<n>
        "${<n>}"
        $((<sum>))
        $(( <sum> ))
        "$((<sum>))"
        $[<n> * <int>]
        $(expr $<n> \* <int> + 1)
        `expr $<n> / <int>`
        ${U:-<number>}
        ${1:-<int>}
        ${#<s>}
        ${#<a>[@]}
        $#""",
    "expansion": """$<s>
        ${<s>}
        $<n>
        $E
        ${<s>:-<plain>}
        ${E:-<plain>}
        ${E-<plain>}
        ${U-<plain>}
        ${U:-<plain> <plain>}
        ${U:-"<plain> <plain>"}
        ${U:-'<plain>'}
        ${U:-$<s>}
        ${U:-${V:-<plain>}}
        ${U:-}
        ${<s>:+--on $<n>}
        ${E:+<plain>}
        ${<s>%.*}
        ${<s>%%,*}
        ${<s>##*/}
        ${<s>#*,}
        ${<s>#$<s>}
        ${<s>//,/ }
        ${<s>//,}
        ${<s>/a/<plain>}
        ${<s>:<digit>}
        ${<s>:<digit>:<digit>}
        ${<s>::<digit>}
        ${<a>[0]}
        ${<a>[-1]}
        ${<a>[@]}
        ${<a>[*]}
        ${<a>[@]:1}
        $(echo <value>)
        $(show <value>)""",
    "value": r"""<plain>
        <number>
        <expansion>
        "<expansion>"
        "<plain> <expansion>"
        "<expansion> <expansion> "
        " --lr <expansion>"
        <plain><expansion>
        "<expansion>"_'<plain>'
        '$<s> <plain>'
        "\$<s> \"<plain>\""
        <plain>\ <plain>
        ''
        "--x <int> \¶  --y $<n>"''""",
    "test": """[ $<n> <order> <number> ]
        [ "$<s>" = "<plain>" ]
        [ "$<s>" != <plain> -a $<n> -gt 2 ]
        [ -z "<expansion>" ]
        [ ! -n "$E" ]
        [[ $<s> == a* ]]
        [[ $<s> == "a*" ]]
        [[ "$<s>" == *"a"* ]]
        [[ $<s> != $<s> ]]
        [[ $<n> <order> <int> || -z $<s> ]]
        (( <sum> ))
        test $<n> <order> <int>
        ! [ $<n> -gt 2 ]
        true
        false
        [ -d /bin ]
        [ -f /no/file ]""",
    "step": """<n>=<number>
        <s>=<value>
        <s>=<value> <n>=<number>
        export <s>=<value> <s>=<value>
        <s>+=" --k <expansion>"
        <s>="$<s> --k <int>"
        <a>=(<value> <value> z)
        <a>+=(--k <value>)
        <a>[<digit>]=<value>
        ((<n>++))
        (( <n> += <int> ))
        let <n>=<n>*2
        : ${<s>:=<plain>}
        unset V
        (<n>=<int>)
        <n>=<int> true
        read <s> <<< "<expansion>"
        IFS=, read -ra <a> <<< "0,$<s>"
        change <number> <value>""",
    "statement": """<step>
        <step>
        <step>; <step>
        <step>  # <plain>
        <test> && <step>
        <test> && <step> || <step>
        if <test>; then <step>; fi
        if <test>; then¶<statement>¶elif <test>; then¶<step>¶else¶<statement>¶fi
        case $<s> in¶a|ab) <step>;;¶*,*) <step>;;¶"*") <step>;;¶*) <step>;;¶esac
        for <n> in <int> <number>; do <step>; done
        for i in {<digit>..<digit>}; do <n>=$((<n> * 2 + i)); done
        for i in $(seq <digit>); do <test> && continue; <step>; done
        for ((i = 0; i < 3; i++)); do <step>; <test> && break; done
        i=0; while [ $i -lt 2 ]; do <step>; i=$((i + 1)); done""",
    "flag": '--k <value>\n--k=<value>\n<value>\n"${<a>[@]}"\n$<s>\n"$@"\n--n <number>',
    "space": " ",
    "gap": "<space>\n<space>\\¶  \n<space>\\¶\n\\¶\t",
    "break": "\\ ¶  \n¶  \n\\¶  # why¶  \n\\¶¶  \n\\  # why¶  \n\\¶  # --old 1 \\¶  ",
    "flags": "<flag><gap><flag><gap><flag>",
    "launch": """launch <flags><gap><flags>
        launch <flags> --last <break>--lost <value>
        launch <flags> >/dev/null 2>&1 <flag>
        launch <flags> 2>&1 | cat
        <n>=<int> launch <flags>
        go() { launch "$@" <flags>; }; go <flags>
        C="launch --n $<n> --m <int>"; $C <flag>
        C="launch --n \\$<n> '<plain> b'"; eval "$C"''""",
    "script": """N=<int> M=<int> K=<int> S=<plain> T=<plain> F="--k <int>"¶E=¶<head>¶<body>""",
    "head": 'A=(<plain> "b c"); B=(<int>)¶show() { echo "$1"; }¶<change>',
    "change": 'change() { local N=$1; M=$((N + 1)); <test> && return; T="$2"; }',
    "body": "<statement>¶<statement>¶<statement>¶<launch>",
}


def generated(chance, kind="script"):
    form = chance.choice(re.split(r"\n *", FORMS[kind])).replace("¶", "\n")
    return re.sub(r"<(\w+)>", lambda found: generated(chance, found[1]), form)


def by_bash(scripts, folder):
    """The words of each script's launch, or nothing where bash stops before it."""
    driver = (
        STUB + "while IFS= read -rd '' s; do (eval \"$s\") </dev/null; printf '\\036' >&3; done"
    )
    done = subprocess.run(
        [BASH, "-c", driver],
        input="".join(f"{script}\n\0" for script in scripts),
        env={},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    # A space after a backslash is a last argument of its own, and no flag.
    return done.stdout.replace(f"--last{WORD} ", "--last").split(SCRIPT)[:-1]


def by_reader(script):
    """The same, with a NUL for each gap."""
    try:
        commands = commands_of(script, "s.sh", lambda name, folder: None)
    except NotRead:
        return "\0"
    launches = [each.words[1:] for each in commands if spelled(each.words[0]) == "launch"]
    return "".join(WORD + text for words in launches for text in ["go", *map(spelled, words)])


def agree(ours, theirs):
    """A gap stands for any text, and for any number of words."""
    return re.fullmatch(
        ".*".join(map(re.escape, re.split(f"(?:[ {WORD}]?\0{WORD}?)+", ours))), theirs, re.DOTALL
    )


def compared(scripts, folder):
    pairs = zip(scripts, by_bash(scripts, folder), strict=True)
    return [(script, by_reader(script), theirs) for script, theirs in pairs if theirs]


def has_bash_5():
    asks = [BASH, "-c", "((BASH_VERSINFO >= 5))"]
    return BASH and subprocess.run(asks, env={}).returncode == 0


pytestmark = pytest.mark.skipif(not has_bash_5(), reason="needs bash 5")


def test_generated_scripts(tmp_path):
    results = compared([generated(random.Random(seed)) for seed in range(250)], tmp_path)
    assert [each for each in results if not agree(*each[1:])] == []
    assert sum(ours == theirs for _, ours, theirs in results) > 190


def one_a_line(scripts):
    return [line.replace("¶", "\n") for line in scripts.strip().split("\n")]


KNOWN = one_a_line(r"""
A=1; export A=2 B=$A; launch $A $B
A=1; f() { local A=2 B=$A; launch $A $B; }; f
G=0,1,2; A=(${G//,/ }); launch ${#A[@]}
G=0,1,2; IFS=, read -ra A <<< "$G"; launch ${#A[@]} $G
G=0,1,2; launch $(echo $G | tr ',' '\n' | wc -l) $(echo $G | awk -F, '{print NF}')
A[1]=b; A[0]=a; launch "${A[@]}"
A=(a); A[5]=b; A+=(c); launch ${A[6]} ${A[-1]} ${#A[@]}
A=(1 2); IFS=,; launch "${A[*]}"
launch {3..1} {1..7..3} a{b,c}
A=1 B=2¶launch $A¶C=3 D=4  # why¶¶E=5¶launch $C $E
N=1; N=2 & launch $N
N=1; f() { N=2; }; f & launch $N
N=1; echo | N=2; launch $N
f() { N=2; }; N=1; unset -f N; launch $N
read X <<< "  a b  "; launch "$X"
IFS=$'\n'; X="a b"; launch $X
X=ab; case $X in "a*") N=1;; *) N=2;; esac; launch $N
X=b; case $X in [^a]) N=1;; *) N=2;; esac; launch $N
X=7b; Y=7; [[ $X == ${Y}b ]] && N=1 || N=2; launch $N
X=4; readonly X; launch $X ${X:+--a $X}
declare -i N=2; N+=3; N=N*2; launch $N
declare -A B=([s]=4 [l]=8); K=l; launch ${B[$K]} ${B[s]}
N=7; launch $((N / 2)) $((-N / 2)) $((-N % 2)) $(echo "$N * 2" | bc >/dev/null; echo 1)
X=$(echo a; echo); launch "$X"
N=1; while [ $# -gt 0 ]; do N=2; shift; done; launch $N
N=1; for x in "$@"; do N=2; done; launch $N
E=; launch "$E" $E "${E:-}" ${E:-""} "$@" "${U[@]}"
A=(); launch "${A[@]}" ${A[@]+"${A[@]}"} x
A=("a b" c); launch ${A[@]+"${A[@]}"}
launch --a 1 `# why` --b 2
""")

NEVER_WRONG = one_a_line(r"""
X=2; launch {$X,4} a {08..10}
set -- a; launch $10
A=(1 2); for i in 1 2; do [ -f /no/file ] && continue; A[0]=3; done; launch ${A[@]:1}
A=(1 2); [ -f /no/file ] && A=(3); A[0]=4; launch ${A[@]}
A=(a$(printf "b c")); launch ${A[-1]}
A=(1); [ -d /bin ] && A[3]=2; A[2]=3; launch ${A[@]}
N=4; launch ${U:-$((N > ${U:-2} ? N : 1))} a ${U:-`expr 1 + 2`} b ${U:-$#}
N=1; for ((i = 0; i < $(printf 9); i++)); do ((i == 5)) && N=2; done; launch $N
N=1; for f in $(ls); do N=2; done; launch $N
N=1; for f in $U; do N=2; done; launch $N
A=1 B=1 C=1 D=1; for f in $(printf '1 2 3 4 5'); do A=$B; B=$C; C=$D; D=2; done; launch $A
N=1; ((N <<= 2)); launch $N
A=(1 2); ((A[1] += 2)); launch ${A[1]}
A=(1 2); ((A[0]++)); launch ${A[0]}
N=1; ((N ++)); launch $N
N=010; launch $((N + 1)) $((10#$N))
X=abcd; launch ${X: -1} ${X:1:-1} ${X^} ${X/#a/z} ${X/b*/z} ${X@Q} ${X//[^a]}
X=a.b; launch ${X%"*"} ${X#'a'} ${X%\.b} ${X#[!b]} ${X#[^b]}
X=b; [[ $X == @(a|b) ]] && N=1 || N=2; launch $N
X=7; [[ $X == [[:digit:]] ]] && N=1 || N=2; launch $N
X=7; [[ $X =~ ^[0-9]+$ ]] && N=1 || N=2; launch $N
declare -A B=([z]=1 [a]=2 [m]=3); for k in "${!B[@]}"; do N=${B[$k]}; done; launch $N
declare -l X=AB; launch $X
N=1; declare -n R=N; R=2; launch $N
N=1; f() { local -n R=$1; R=2; }; f N; launch $N
N=1; V=N; declare "$V=2"; launch $N
N=1; V=N; export $V=2; launch $N
N=1; export "N=2"; launch $N
N=1; V=N; printf -v $V %d 2; launch $N
N=1; V=$(printf N); read $V <<< 2; launch $N
N=1; V=$(printf N); unset $V; launch ${N:-2}
N=1; V=$(printf N=2); eval "export $V"; launch $N
N=1; V=$(printf N); eval "$V=2"; launch $N
N=1; f() { N=2; }; time f; launch $N
N=1; command eval N=2; launch $N
N=1; builtin let N=2; launch $N
X=a,,b; IFS=,; A=($X); launch ${#A[@]}
IFS=$(printf ,); X=a,b; A=($X); launch ${#A[@]}
read -n 1 X <<< 12; launch $X
read -d , X <<< 1,2; launch $X
IFS=, read A B <<< 1,2; launch $A $B
N=0; while read x; do N=$((N + 1)); done <<< 1; launch $N
{ read A; read B; } <<< 1; launch "$A" "$B"
N=1; [ -n "$PWD" ] && N=2; launch $N ${HOSTNAME:+a} ${UID:-a} ${PATH:+a} ${LINENO:+a}
A=(/bin/s*); launch ${#A[@]}
A=(1 2 3); unset 'A[1]'; launch ${#A[@]} ${A[0]}
A=($(printf '1 2') 3); launch ${A[1]} ${A[-1]} ${A[@]:1}
set -- $(printf '1 2') 3; launch $2
set -- $(printf '1 2') 3; shift; launch $1
A=(1 2); [ -d /bin ] && A+=(3); A+=(4); launch ${A[3]}
[ -f /no/file ] && N=2; launch ${N:-1}
N=; [ -f /no/file ] && N=2; launch ${N:-1}
E=; [ -d /bin ] && unset E; launch ${E-1}
X=a; [ -d /bin ] && X="$X b"; launch "${X}c"
X=1; [ -f /no/file ] && X="$X b"; launch ${X}0
N=1; f() { N=2; }; unset -f f; f; launch $N
N=1; [ -d /bin ] && : ${M:=2}; launch ${M:-3}
X=$(printf ''); : ${X:=2}; launch $X
launch $(seq 3 1 | wc -l) $(echo -n 1 | wc -l) $(true | wc -l)
launch $(expr 2 '*' 3) $(expr 7 / -2) $(expr 1 + + 2) $(expr 010 + 1)
launch $'a\tb' $'\x41'
N=1; for x in 1 2; do for y in 1 2; do [ -d /bin ] && break; N=2; done; N=$N$x; done; launch $N
N=1; for x in 1 2 3; do N=$x; if [ -d /bin ]; then break; fi; done; launch $N
N=1; until [ $N -ge 50 ]; do N=$((N * 2)); [ -f /no/file ] && break; done; launch $N
""")


def test_known_idioms(tmp_path):
    results = compared(KNOWN, tmp_path)
    assert len(results) == len(KNOWN)
    assert [each for each in results if each[1] != each[2]] == []


def test_rare_forms_are_right_or_unknown(tmp_path):
    results = compared(NEVER_WRONG, tmp_path)
    assert len(results) == len(NEVER_WRONG)
    assert [each for each in results if not agree(*each[1:])] == []
