"""Small wrong edits of a solution, of the kinds that students make."""

import ast
import copy
import warnings

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mod],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
PAIRS = ["min max", "minimum maximum", "argmin argmax", "sum mean", "any all", "ceil floor"]
PAIRS += ["x y", "x0 y0", "x1 y1", "width height"]
OPPOSITES = {a: b for pair in PAIRS for a, b in (pair.split(), pair.split()[::-1])}
USUAL_VALUES = (0, 1, 2, 0.02, 0.5, 0.9)  # what a student may write in place of a parameter
NEW_ARRAYS = {"zeros", "ones", "empty", "full", "zeros_like", "empty_like", "array", "asarray"}
MOST_ROUNDS = 1000  # of while loops in one call, after which a mutant counts as stuck


def expression(text):
    return ast.parse(text, mode="eval").body


def wrong_symbols(node):
    """Another operator, constant or function."""

    def but(**fields):
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign():
            yield from (but(op=other()) for other in OPERATORS.get(type(node.op), []))
        case ast.Compare(ops=[first, *rest]):
            yield from (but(ops=[other(), *rest]) for other in OPERATORS.get(type(first), []))
        case ast.UnaryOp():
            yield node.operand
        case ast.Constant(value=bool()):
            yield but(value=not node.value)
        case ast.Constant(value=int()):
            yield from (but(value=node.value + step) for step in (1, -1))
        case ast.Constant(value=float()) if node.value >= 0.01:  # not the guards against 0
            yield but(value=node.value * 2)
        case ast.Attribute(attr="T"):
            yield node.value
        case ast.Attribute(attr=name) if name in OPPOSITES:
            yield but(attr=OPPOSITES[name])
        case ast.Name(id=name, ctx=ast.Load()) if name in OPPOSITES:
            yield but(id=OPPOSITES[name])
        case ast.Call(
            func=ast.Name(id="min" | "max" | "abs")
            | ast.Attribute(attr="minimum" | "maximum" | "abs" | "sqrt" | "sort")
        ):
            yield from node.args


def wrong_values(node, parameters, variables):
    """Another variable, a constant for a parameter, a new seed, or an array of integers."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in variables:
            yield from (ast.Name(other, ast.Load()) for other in variables if other != name)
            if name in parameters:
                yield from map(ast.Constant, USUAL_VALUES)
            if name == "rng":
                yield from map(expression, ["np.random.default_rng(0)", "np.random.default_rng()"])
        case ast.Call(func=ast.Attribute(attr=name)) if name in NEW_ARRAYS:
            yield expression(f"{ast.unparse(node)}.astype(int)")


def wrong_blocks(block):
    """A line that is left out, or that is one level too deep or too shallow beside a loop."""
    for at, statement in enumerate(block):
        before, after = block[:at], block[at + 1 :]
        text = ast.unparse(statement).partition("\n")[0]
        if not isinstance(statement, ast.FunctionDef) and not is_docstring(statement):
            yield f"without {text}", [*before, *after] or [ast.Pass()]
        if not isinstance(statement, ast.For | ast.While):
            continue

        def loop(body, statement=statement):
            return type(statement)(**vars(statement) | {"body": body})

        *most, last = statement.body
        if after:
            moved = ast.unparse(after[0]).partition("\n")[0]
            yield f"in the loop: {moved}", [*before, loop([*most, last, after[0]]), *after[1:]]
        if before and isinstance(before[-1], ast.Assign):
            moved = ast.unparse(before[-1])
            yield f"in the loop: {moved}", [*before[:-1], loop([before[-1], *most, last]), *after]
        if most:
            moved = ast.unparse(last).partition("\n")[0]
            yield f"after the loop: {moved}", [*before, loop(most), last, *after]


def is_docstring(statement):
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def mutant_texts(source):
    """Each mutant of the function in `source`, as what differs and its whole text."""
    tree = ast.parse(source)
    nodes, original = list(ast.walk(tree)), ast.unparse(tree).splitlines()
    parameters = [node.arg for node in nodes if isinstance(node, ast.arg)]
    stored = [
        node.id
        for node in nodes
        if isinstance(getattr(node, "ctx", 0), ast.Store) and hasattr(node, "id")
    ]
    variables = sorted({*parameters, *stored} - {"_"})

    def text_with(holder, key, new):
        old, holder[key] = holder[key], new
        text = ast.unparse(tree)
        holder[key] = old
        return text

    for parent in nodes:
        if isinstance(parent, ast.keyword) and parent.arg == "strict":
            continue
        for field, child in ast.iter_fields(parent):
            is_list = isinstance(child, list)
            places = [(child, n) for n in range(len(child))] if is_list else [(vars(parent), field)]
            for holder, key in places:
                node = holder[key]
                for new in [*wrong_symbols(node), *wrong_values(node, parameters, variables)]:
                    text = text_with(holder, key, new)
                    lines = zip(original, text.splitlines(), strict=True)
                    yield from ((after.strip(), text) for before, after in lines if before != after)
            if field == "body" and is_list and parent is not tree:
                for change, block in wrong_blocks(child):
                    yield change, text_with(vars(parent), field, block)


def mutants(source, name, namespace):
    """Each mutant of the function `name`, as what differs and the function.

    `source` defines it, and `namespace` has the names that it uses.
    """
    changes = {text: change for change, text in mutant_texts(source)}
    for text, change in changes.items():
        try:
            yield change, compiled(text, name, namespace)
        except SyntaxError:  # such as a `break` that has left its loop
            continue


def compiled(text, name, namespace):
    """The function, with a count of its while loops, which is quicker than the checks' clock."""
    tree, rounds = ast.parse(text), [0]
    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            node.body.insert(0, ast.parse("count_round()").body[0])
        elif isinstance(node, ast.FunctionDef) and node.name == name:
            node.body.insert(0, ast.parse("rounds_so_far[0] = 0").body[0])

    def count_round():
        rounds[0] += 1
        if rounds[0] > MOST_ROUNDS:
            raise RuntimeError("stuck in a loop")

    names = namespace | {"count_round": count_round, "rounds_so_far": rounds}
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # such as 0[1]
        exec(compile(ast.fix_missing_locations(tree), "<mutant>", "exec"), names)
    return names[name]
