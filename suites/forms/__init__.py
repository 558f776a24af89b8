"""The forms that an answer takes, one a file."""

from .facts import FACTS
from .form import BREAK, Form, Reading
from .free_text import FREE_TEXT, FreeText

__all__ = ["BREAK", "FACTS", "FREE_TEXT", "Form", "FreeText", "Reading"]
