"""How a model differs from one that takes any request, and what a call may rely on."""

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MARKED, TRUNCATES = "cache_markers", "truncates"
TRAITS = {
    "no_sampling": "Rejects temperature and the like",
    "no_stop": "Rejects stop sequences",
    "no_forced_tool": "Cannot be made to call a tool",
    "no_prefill": "Rejects a last message from the assistant",
    "no_late_system": "Rejects system messages in a conversation",
    "no_adaptive_thinking": "Rejects adaptive thinking",
    "no_thinking_budget": "Rejects a thinking budget",
    "responses_only": "Speaks only the Responses API",
    "responses_for_tools": "Needs the Responses API for tools",
    "short_tool_ids": "Needs tool-call IDs of nine letters or digits",
    MARKED: "Caches a prompt only where it is marked",
    TRUNCATES: "Cuts a long prompt short instead of refusing it",
    "no_max_tokens": "Rejects max_tokens, and takes max_completion_tokens",
    "takes_audio": "Takes audio",
    **{f"no_effort_{effort}": f"Rejects the effort {effort}" for effort in EFFORTS},
}
# Each completes the sentence "The call relies on ...".
RELIANCES = {
    "forced_tool": "a forced tool call",
    "stop": "stop sequences",
    "blank_stop": "a stop sequence of white space",
    "short_limit": "an output limit under 16 tokens",
    "long_tool_names": "tool names of over 64 characters",
    "late_system": "a system message within the conversation",
    "signed": "reasoning that only one provider can read",
    "last_word": "ending with the assistant's message",
    "prefill": "a begun answer being continued",
    "image_urls": "images given by their address",
    "files": "a PDF, a video or another file being read",
    "audio": "audio (give a model that takes it the trait takes_audio)",
    "strict": "strict tool schemas",
    "any_json": "JSON with no closed schema",
    "chat": "a feature that only chat completions have",
    "messages": "a feature that only the Messages API has",
    "responses": "a feature that only the Responses API has",
    "state": "state that one provider keeps",
    "storing": "its response being stored for a later turn (send store: false if it is not)",
}
DOUBTS = {
    "responses_only": {"short_limit"},
    "no_late_system": {"late_system"},
    "no_stop": {"stop"},
    "no_forced_tool": {"forced_tool"},
    "no_prefill": {"last_word", "prefill"},
}
