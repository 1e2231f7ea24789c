"""Restates everyday Python that the sandbox lacks, so that it fails no right answer. Nothing runs here."""

import ast


def for_sandbox(source: str, is_answer: bool) -> str:
    """An answer's demonstration is left out: it is no part of the work, and may wait for input."""
    try:
        tree = Restater().visit(ast.parse(source))
        if is_answer:
            tree.body = [each for each in tree.body if not is_demonstration(each)]
        return f"{ast.unparse(ast.fix_missing_locations(tree))}\nNone"  # so that no value comes back out
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return source  # the sandbox will say what is wrong with it


def is_demonstration(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


class Restater(ast.NodeTransformer):
    def visit_Delete(self, node: ast.Delete) -> ast.AST:
        match node.targets:
            case [ast.Subscript(value=container, slice=key)] if not isinstance(key, ast.Slice):
                return ast.Expr(ast.Call(ast.Attribute(container, "pop", ast.Load()), [key], []))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Name("next"), args=[ast.GeneratorExp() as items, *_]):
                node.args[0] = ast.Call(ast.Name("iter", ast.Load()), [items], [])
            case ast.Call(func=ast.Name("map" | "filter"), args=[function, _]):
                node.args[0] = as_lambda(function)
            case ast.Call(
                func=ast.Name("max" | "min" | "sorted" | "groupby") | ast.Attribute(attr="sort" | "groupby")
            ):
                for keyword in node.keywords:
                    if keyword.arg == "key":
                        keyword.value = as_lambda(keyword.value)
        return node


def as_lambda(function: ast.expr) -> ast.expr:
    """The sandbox can call a method, but cannot pass one."""
    match function:
        case ast.Attribute(value=ast.Name("str"), attr=method):
            return ast.parse(f"lambda _item: _item.{method}()", mode="eval").body
        case ast.Attribute():
            return ast.parse(f"lambda _item: {ast.unparse(function)}(_item)", mode="eval").body
    return function
