"""Checks, and the graders that apply them and say why."""

import warnings

# Tasks and answers hold other people's Python, whose style is no news for the log.
warnings.filterwarnings("ignore", category=SyntaxWarning, module="<unknown>")
