"""The tests of a coding task, as Python that is sure to test something."""

import ast

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def with_calls(tests: str) -> str:
    """Tests in pytest's manner would otherwise be defined and never run."""
    functions = [node for node in ast.parse(tests).body if isinstance(node, ast.FunctionDef)]
    calls = [
        f"{each.name}()"
        for each in functions
        if each.name.startswith("test") and len(each.args.args) == len(each.args.defaults)
    ]
    return "\n".join([tests, *calls])


def tests_something(module: ast.Module) -> bool:
    """Whether its top level leads to an assert, and to every test that it defines."""
    unused = {node.name: node for node in module.body if isinstance(node, DEFINITIONS)}
    waiting: list[ast.AST] = [node for node in module.body if not isinstance(node, DEFINITIONS)]
    can_fail = False
    while waiting:
        for node in ast.walk(waiting.pop()):
            can_fail |= isinstance(node, ast.Assert | ast.Raise)
            if isinstance(node, ast.Name) and node.id in unused:
                waiting.append(unused.pop(node.id))
    return can_fail and not any(name.lower().startswith("test") for name in unused)
