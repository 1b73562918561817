"""Formatting of counts, and escaping of users' text for tooltips and menus."""

import html

MAX_MENU_TEXT_LENGTH = 79  # characters


def escape_tooltip(text: str) -> str:
    """Escape `text`, because Qt interprets any tooltip that resembles HTML as HTML."""
    return f"<p>{html.escape(text)}</p>"


def escape_menu_text(text: str) -> str:
    """Elide the middle of a long `text`, and escape "&" so that it marks no mnemonic."""
    if len(text) > MAX_MENU_TEXT_LENGTH:
        head_length = (MAX_MENU_TEXT_LENGTH + 1) // 2
        tail_length = MAX_MENU_TEXT_LENGTH - head_length - 1
        text = f"{text[:head_length]}…{text[-tail_length:]}"
    return text.replace("&", "&&")


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun, as in "1 sample" or "1,200 samples"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"
