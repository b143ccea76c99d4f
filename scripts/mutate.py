"""Break the papers' mechanisms one at a time, in memory, and count how many the tests notice.

Usage: python -m scripts.mutate aha|scamnet [--count N --seed S, for a sample]. Not on Windows.
"""

import ast
import copy
import multiprocessing
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest
import timm  # noqa: F401  (imported once here, and not by each forked process)
import typer

ROOT = Path(__file__).parents[1]
# The files that hold each paper's algorithm.
ALGORITHM = {
    "aha": ["separator", "completer", "associators", "hippocampus", "neocortex", "replay"],
    "scamnet": ["matching", "prototypes", "memory", "dualnet", "learning", "scoring"],
}
OPPOSITE = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
OPPOSITE |= {ast.Lt: ast.GtE, ast.GtE: ast.Lt, ast.Gt: ast.LtE, ast.LtE: ast.Gt}
KEEP_THE_SHAPE = {"detach", "clamp", "softmax", "log_softmax", "exp", "log", "sqrt", "square"}
KEEP_THE_SHAPE |= {"sigmoid", "tanh", "normalize", "softplus", "relu", "leaky_relu", "lerp", "abs"}
MOST_SECONDS = 300  # a mutant that hangs the tests has been noticed


@dataclass(frozen=True)
class Mutant:
    path: Path
    tree: ast.Module
    old: ast.AST
    new: ast.AST

    def __str__(self) -> str:
        old, new = (ast.unparse(node).splitlines()[0][:70] for node in (self.old, self.new))
        return f"{self.path.name}:{self.old.lineno}  {old}  ->  {new}"

    def code(self) -> object:
        tree = copy.deepcopy(self.tree, {id(self.old): self.new})  # a copy, with one node replaced
        return compile(ast.fix_missing_locations(tree), self.path, "exec")


def changes(node: ast.AST) -> Iterator[ast.AST]:
    """What a slip could make of `node`. Most keep every shape, and so raise no error."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in OPPOSITE:
            yield ast.BinOp(left, OPPOSITE[type(op)](), right)
            yield left
        case ast.Compare(left, [op], right) if type(op) in OPPOSITE:
            yield ast.Compare(left, [OPPOSITE[type(op)]()], right)
        case ast.Constant(float(value)) if abs(value) > 1e-3:  # not a guard against zero
            yield ast.Constant(1.8 * value)
        case ast.If(_, body, orelse) | ast.IfExp(_, body, orelse):
            yield type(node)(ast.Constant(False), body, orelse)
        case ast.Expr(ast.Call()) | ast.AugAssign():
            yield ast.Pass()
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("torch"), name), [first, *_]):
            yield from [first] * (name in KEEP_THE_SHAPE)
        case ast.Call(ast.Attribute(tensor, name)) if name in KEEP_THE_SHAPE:
            yield tensor


def mechanisms(node: ast.AST, in_function: bool = False) -> Iterator[ast.AST]:
    """The nodes inside functions, but for those that set up a module or refuse bad input."""
    text = ast.unparse(node) if isinstance(node, ast.stmt) else ""
    refuses = isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise)
    if refuses or text.startswith(("require_", "super().__init__", "assert ", "raise ")):
        return
    if in_function:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from mechanisms(child, in_function or isinstance(node, ast.FunctionDef))


def mutants(model: str) -> Iterator[Mutant]:
    for name in ALGORITHM[model]:
        path = ROOT / "cscl" / model / f"{name}.py"
        tree = ast.parse(path.read_bytes())
        yield from (
            Mutant(path, tree, old, new) for old in mechanisms(tree) for new in changes(old)
        )


def tests_pass(model: str, mutant: Mutant | None) -> bool:
    """Only the algorithm's own test files. The mutant's goes first, since it fails soonest."""
    names = sorted(ALGORITHM[model], key=lambda name: not mutant or name != mutant.path.stem)
    files = [ROOT / "tests" / model / f"test_{name}.py" for name in names]

    def run() -> None:
        plain = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: (
            mutant.code() if mutant and Path(loader.path) == mutant.path else plain(loader, name)
        )
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        options = ["-x", "-p", "no:cacheprovider", "-m", "not real_data and not hub"]
        os._exit(pytest.main([*options, *map(str, files)]))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join(MOST_SECONDS)
    process.kill()
    return process.exitcode == 0


def main(model: str, count: int = 1000, seed: int = 0) -> None:
    assert tests_pass(model, None), "The tests fail before anything is changed."
    every = list(mutants(model))
    chosen, survivors = random.Random(seed).sample(every, min(count, len(every))), 0
    for mutant in chosen:
        survivors += (survived := tests_pass(model, mutant))
        print("SURVIVED" if survived else "killed  ", mutant, flush=True)
    print(f"{len(chosen) - survivors} of {len(chosen)} killed, drawn from {len(every)}.")


if __name__ == "__main__":
    typer.run(main)
