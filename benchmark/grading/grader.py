"""Grades an answer against its task's check, and says why."""

from benchmark.grading import checks, code, structured, text
from benchmark.grading.answers import Answer, Grade


def grade(check: checks.Check, answer: Answer) -> Grade:
    """All that can be settled without a judge, who is asked only about answers that pass here."""
    explanations = []
    for part in checks.parts(check):
        result = grade_part(part, answer)
        if not result.passed:
            return result
        explanations.append(result.explanation)
    return Grade(True, " ".join(filter(None, explanations)))


def grade_part(check: checks.Single, answer: Answer) -> Grade:
    said = answer.said
    match check:
        case checks.ToolCall():
            return structured.tool_calls(check, answer.calls, said)
        case checks.Rubric() if said or answer.calls:
            return Grade(True, "")
        case checks.Exact() if said:
            return text.exact(check, said)
        case checks.Contains() if said:
            return text.contains(check, said)
        case checks.Regex() if said:
            return text.matches(check, said)
        case checks.Numeric() if said:
            return text.numeric(check, said)
        case checks.Choice() if said:
            return text.choice(check, said)
        case checks.JsonFields() if said:
            return structured.fields(check, said)
        case checks.JsonSchema() if said:
            return structured.schema(check, said)
        case checks.Code() if said:
            return code.passes_tests(check, said)
    return Grade(False, "The answer has no text.")
