"""Plants small faults in a copy of the source, one at a time, and lists those that no test finds.

python -m tests.mutate COUNT [--seed S] [--jobs J] [--only TESTS] [PATH ...]
"""

import argparse
import ast
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PATHS = [ROOT / "warmup_cli" / package for package in ("core", "checks", "frameworks")]
SLOW = ["tests/cli/test_process.py", "tests/test_docs.py"]
MEMORY = 2 * 2**30
# The child caps itself, as preexec_fn is not safe beside threads.
CAPPED_PYTEST = (
    f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({MEMORY}, {MEMORY}));"
    "import pytest; raise SystemExit(pytest.main())"
)
PAIRS = [
    *[(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot)],
    *[(ast.In, ast.NotIn), (ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or)],
    *[("min", "max"), ("ceil", "floor")],
]
SWAPS = {ast.FloorDiv: ast.Div, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult}
SWAPS |= dict(PAIRS) | {second: first for first, second in PAIRS}


def changed(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def variants(node):
    match node:
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                yield changed(node, ops=[*ops[:i], SWAPS[type(op)](), *ops[i + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
            yield changed(node, op=SWAPS[type(op)]())
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            yield node.operand
        case ast.Call(func=ast.Name(id="min" | "max" as name)):
            yield changed(node, func=changed(node.func, id=SWAPS[name]))
        case ast.Call(func=ast.Attribute(attr="ceil" | "floor" as name)):
            yield changed(node, func=changed(node.func, attr=SWAPS[name]))
        case ast.Constant(value=bool(value)):
            yield changed(node, value=not value)
        case ast.Constant(value=int(value)):
            yield changed(node, value=value + 1)
        case ast.Constant(value=float(value)):
            yield changed(node, value=value * 1.1 or 0.1)


def mutations(node):
    """Each mutated twin of `node`, with the part that differs, before and after."""
    if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr):
        return
    for variant in variants(node):
        yield variant, node, variant
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns"):
            continue
        is_list = isinstance(value, list)
        for i, child in enumerate(value if is_list else [value]):
            for twin, before, after in mutations(child):
                whole = changed(
                    node, **{field: [*value[:i], twin, *value[i + 1 :]] if is_list else twin}
                )
                if isinstance(before, ast.Constant) and isinstance(node, ast.expr):
                    before, after = node, whole  # a bare 1 does not say which on its line
                yield whole, before, after


def stages(file, only):
    """Arguments for each run of pytest: first the tests that are likeliest to fail."""
    folder = ROOT / (only or Path("tests", *file.parts[1:2]))
    tests = [folder] if folder.is_file() else sorted(folder.glob("**/test_*.py"))
    tests.sort(key=lambda test: test.stem != f"test_{file.stem}")
    near = [name for test in tests if (name := str(test.relative_to(ROOT))) not in SLOW]
    rest = [] if only else ["tests", *(f"--ignore={name}" for name in near + SLOW)]
    return [stage for stage in (near, rest) if stage]


def run_tests(tree, arguments, timeout=None):
    command = [sys.executable, "-c", CAPPED_PYTEST, "-xq", "--tb=line", *arguments]
    # The path outranks an editable install. Each BLAS thread would count against the cap.
    env = {**os.environ, "PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=tree, env=env, timeout=timeout, capture_output=True)


def verdict(clean, file, module, only, timeout):
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(clean, Path(folder, "tree"))
        (tree / file).write_text(ast.unparse(module), encoding="utf-8")
        try:
            failed = any(run_tests(tree, stage, timeout).returncode for stage in stages(file, only))
        except subprocess.TimeoutExpired:
            return "timeout"
        return "killed" if failed else "survived"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutate", description=__doc__)
    parser.add_argument("count", type=int, help="how many mutants to draw")
    parser.add_argument("paths", type=Path, nargs="*", default=PATHS, help="files or packages")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", metavar="TESTS", help="run just this folder or file of tests")
    args = parser.parse_intermixed_args()
    if min(args.count, args.jobs) < 1:
        parser.error("COUNT and --jobs must be at least 1")
    files = set()
    for path in map(Path.resolve, args.paths):
        if not (path.exists() and path.is_relative_to(ROOT / "warmup_cli")):
            parser.error(f"{path} is not a part of warmup_cli")
        files |= {path} if path.is_file() else set(path.rglob("*.py"))
    sites = [
        (file.relative_to(ROOT), *mutation)
        for file in sorted(files)
        for mutation in mutations(ast.parse(file.read_bytes()))
    ]
    numbers = random.Random(args.seed).sample(range(len(sites)), min(args.count, len(sites)))
    drawn = [sites[number] for number in sorted(numbers)]

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        litter = shutil.ignore_patterns(".*", "__pycache__", "dist")
        clean = shutil.copytree(ROOT, Path(folder, "tree"), ignore=litter)
        began = time.monotonic()
        baseline = run_tests(clean, [args.only or "tests", *(f"--ignore={name}" for name in SLOW)])
        if baseline.returncode:
            sys.exit(f"The unmutated copy fails:\n{(baseline.stdout + baseline.stderr).decode()}")
        timeout = 5 + 3 * (time.monotonic() - began)
        tally = dict.fromkeys(["killed", "timeout", "survived"], 0)
        verdicts = pool.map(lambda site: verdict(clean, *site[:2], args.only, timeout), drawn)
        for (file, _, before, after), result in zip(drawn, verdicts, strict=True):
            tally[result] += 1
            if result == "survived":
                change = f"{ast.unparse(before)} -> {ast.unparse(after)}"
                print(f"{file}:{before.lineno}: {change}", flush=True)
    print(
        f"{len(drawn)} of {len(sites)} mutants: {tally['killed'] + tally['timeout']} killed"
        f" ({tally['timeout']} by timeout), {tally['survived']} survived"
    )


if __name__ == "__main__":
    main()
