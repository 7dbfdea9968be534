"""Write a formula's graph as the source of a kernel that serves every m.

Nodes are put in stages: a reduction comes one stage after its vector, and all that does not vary
with x comes before all that does, so that it is computed once. Each stage computes its numbers,
then runs one loop over the coordinates for each length of vector. A vector that a later loop needs
is computed again if that is cheap, and else kept in a row of `scratch`.
"""

from collections import defaultdict
from collections.abc import Iterator

from optsweep.formula.derive import gradient
from optsweep.formula.graph import IDENTITY, Node, constant, in_order, read

_INFIX = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "square": "{0} * {0}",
    "less": "select({} < {}, 1.0, 0.0)",
    "equal": "select({} == {}, 1.0, 0.0)",
    "where": "select({} != 0.0, {}, {})",
}
_PAIRS = {"sin": 0, "cos": 1, "sin_turns": 0, "cos_turns": 1}
_CHEAP = {*_INFIX, "read", "negative", "absolute", "sign", "minimum", "maximum"} - {"divide"}
_VARYING = 10**6  # The first stage that depends on x.

Loop = tuple[int, int]  # stage, trim


def generate(root: Node, with_gradient: bool) -> str:
    """Return a module whose `evaluate(x, shift, table)` gives the values and the gradients."""
    return _Writer(root, gradient(root) if with_gradient else None).module()


class _Writer:
    def __init__(self, root: Node, slopes: dict[Node, Node] | None) -> None:
        self.root = root
        # The whole of x comes first, because it sets the gradient that the other reads add to.
        self.slopes = {} if slopes is None else {read("x", trim=0): constant(0)} | slopes
        self.nodes = in_order([root, *self.slopes.values()])
        self.names = {node: f"v{k}" for k, node in enumerate(self.nodes)}
        self.stages: dict[Node, int] = {}
        for node in self.nodes:
            after = max((self.stages[arg] for arg in node.args), default=0)
            if node.op == "reduce":
                after += 1
            self.stages[node] = max(after, _VARYING) if node.varies else after

        #: For each loop, the vectors that it needs, and the statement that consumes each.
        self.loops: dict[Loop, list[tuple[Node, str]]] = defaultdict(list)
        self.kept: dict[Node, int] = {}
        self._plan_reductions()
        self._plan_gradient()

    def _plan_reductions(self) -> None:
        for node in self.nodes:
            if node.op == "reduce":
                (vector,) = node.args
                name = self.names[node]
                combined = formula(node.value, [name, self.names[vector]])
                self._consume(self.stages[vector], vector.trim, vector, f"{name} = {combined}")

    def _plan_gradient(self) -> None:
        vectors = {part: slope for part, slope in self.slopes.items() if part.trim is not None}
        stage = max([_VARYING, *(self.stages[slope] for slope in vectors.values())])
        for part, slope in vectors.items():
            self._consume(stage, part.trim, slope, self._add_slope(part, slope))

    def _add_slope(self, part: Node, slope: Node) -> str:
        index = f"(r, p, {_position(part)})"
        before = "" if part.trim == 0 else f"load(gradients, {index}) + "
        return f"store(gradients, {index}, {before}{self.names[slope]})"

    def _consume(self, stage: int, trim: int | None, vector: Node, statement: str) -> None:
        assert trim is not None
        self.loops[stage, trim].append((vector, statement))
        for node in self._body(stage, [vector]):
            if self._is_kept(node, stage) and node not in self.kept:
                self.kept[node] = len(self.kept)
                keep = f"store(scratch, (0, {self.kept[node]}, j), {self.names[node]})"
                self._consume(self.stages[node], node.trim, node, keep)

    def _is_kept(self, node: Node, stage: int) -> bool:
        fixed = not node.varies and stage >= _VARYING and node.op != "read"
        return self.stages[node] < stage and (fixed or node.op not in _CHEAP)

    def _body(self, stage: int, vectors: list[Node]) -> list[Node]:
        """The vectors that a loop computes or fetches in order to have these."""
        needed = set(vectors)
        for node in reversed(self.nodes):
            if node in needed and node.trim is not None and not self._is_kept(node, stage):
                needed.update(node.args)
        return [node for node in self.nodes if node in needed and node.trim is not None]

    def module(self) -> str:
        stages = sorted({*self.stages.values(), *(stage for stage, _ in self.loops)})
        once = [line for stage in stages if stage < _VARYING for line in self._stage(stage)]
        each = [line for stage in stages if stage >= _VARYING for line in self._stage(stage)]
        each += [self._add_slope(*pair) for pair in self.slopes.items() if pair[0].trim is None]
        each.append(f"store(values, (r, p, 0), {self.names[self.root]})")
        body = [
            "runs, points, m = x.shape",
            f"values, scratch = new((runs, points, 1)), new((LANES, {len(self.kept)}, m))",
            f"gradients = {'new(x.shape)' if self.slopes else None}",
            *once,
            "for p in range(points):",
            *indented(["for r in range(0, runs, LANES):", *indented(each)]),
            "return values, gradients",
        ]
        return module("x, shift, table", body)

    def _stage(self, stage: int) -> Iterator[str]:
        numbers = [n for n in self.nodes if self.stages[n] == stage and n.trim is None]
        yield from self._assignments([node for node in numbers if node.op != "reduce"], stage)
        for node in self.nodes:
            if node.op == "reduce" and self.stages[node.args[0]] == stage:
                yield f"{self.names[node]} = reals({IDENTITY[node.value]})"
        for trim in sorted(trim for each, trim in self.loops if each == stage):
            vectors, statements = zip(*self.loops[stage, trim], strict=True)
            yield f"for j in range(m - {trim}):"
            yield from indented(
                [*self._assignments(self._body(stage, list(vectors)), stage), *statements]
            )

    def _assignments(self, nodes: list[Node], stage: int) -> Iterator[str]:
        pairs = set()
        for node in nodes:
            args = [self.names[arg] for arg in node.args]
            if node.trim is not None and self._is_kept(node, stage):
                value = f"load(scratch, (0, {self.kept[node]}, j))"
            elif node.op in _PAIRS:
                function = f"sincos{node.op[3:]}"
                pair = f"{function}_{args[0]}"
                if pair not in pairs:
                    pairs.add(pair)
                    yield f"{pair} = {function}({args[0]})"
                value = f"{pair}[{_PAIRS[node.op]}]"
            else:
                value = formula(node.op, args) if args else _leaf(node)
            yield f"{self.names[node]} = {value}"


def module(arguments: str, body: list[str]) -> str:
    """Return the source of a module with one kernel, `evaluate`."""
    head = ["from optsweep.kernels.operations import *", "@kernel", f"def evaluate({arguments}):"]
    return "\n".join([*head, *indented(body), ""])


def formula(op: str, args: list[str]) -> str:
    """Write an elementwise operation."""
    if op in _PAIRS:
        return f"sincos{op[3:]}({args[0]})[{_PAIRS[op]}]"
    return _INFIX[op].format(*args) if op in _INFIX else f"{op}({', '.join(args)})"


def _leaf(node: Node) -> str:
    if node.op == "constant":
        return f"reals({node.value!r})"
    if node.op == "m":
        return "reals(m)"
    source = node.value[0]
    j = _position(node)
    if source == "x":
        return f"load(x, (r, p, {j})) - load(shift, (r, 0, {j}))"
    return f"reals({j} + 1)" if source == "i" else f"reals(table[{source}, {j}])"


def _position(part: Node) -> str:
    offset = part.value[1]
    if part.trim is not None:
        return f"j + {offset}"
    return f"m - {-offset}" if offset < 0 else str(offset)


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
