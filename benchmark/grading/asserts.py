"""The tests of a coding task, as Python that is sure to test something."""

import ast

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def with_calls(tests: str) -> str:
    """Tests in pytest's manner would otherwise be defined and never run."""
    functions = [node for node in ast.parse(tests).body if isinstance(node, ast.FunctionDef)]
    calls = [f"{each.name}()" for each in functions if each.name.startswith("test") and not each.args.args]
    return "\n".join([tests, *calls])


def reaches_an_assert(module: ast.Module) -> bool:
    """From its top level, through whatever that names."""
    unused = {node.name: node for node in module.body if isinstance(node, DEFINITIONS)}
    waiting: list[ast.AST] = [node for node in module.body if not isinstance(node, DEFINITIONS)]
    while waiting:
        for node in ast.walk(waiting.pop()):
            if isinstance(node, ast.Assert | ast.Raise):
                return True
            if isinstance(node, ast.Name) and node.id in unused:
                waiting.append(unused.pop(node.id))
    return False
