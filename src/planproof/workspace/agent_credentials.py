"""Recognises the environment variables that hold an agent's credentials."""

import re

_AGENT_KEY = re.compile(
    r"""(?x)
        (?:ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_GENERATIVE_AI|OPENCODE|OPENROUTER|PI
          |DEEPSEEK|MISTRAL|GROQ|XAI|CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|KIMI|MINIMAX|ZAI|DASHSCOPE
          |AI_GATEWAY|CURSOR|COPILOT|AMP)
        _(?:\w+_)?(?:KEY|TOKEN|SECRET|HEADERS)
      | GOOGLE_API_KEY | AWS_BEARER_TOKEN_BEDROCK | OPENCODE_(?:CONFIG|AUTH)_CONTENT
    """
)


def is_agent_key(variable: str) -> bool:
    return bool(_AGENT_KEY.fullmatch(variable))
