"""The former name of `Syntax`, for callers that still use it."""

from planproof.syntax.interface import Syntax

Language = Syntax
