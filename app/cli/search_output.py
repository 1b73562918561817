"""The output formats of `search`."""

import json
import sys
from collections.abc import Iterable
from enum import StrEnum

from shapescope.app.cli.console import escape_unprintable
from shapescope.core.retrieval.gallery import Match
from shapescope.core.sinks.csv import BYTE_ORDER_MARK, format_csv_row

CSV_COLUMNS = ("source", "rank", "match", "score")
SCORE_DIGITS = 6


class SearchFormat(StrEnum):
    """The values of --format."""

    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


def print_header(output_format: SearchFormat, names: Iterable[str]) -> None:
    """Print what precedes the results. CSV has a byte order mark if `names` need one, as in `CsvSink`."""
    if output_format == SearchFormat.CSV:
        needs_mark = not (sys.stdout.isatty() or all(name.isascii() for name in names))
        print(BYTE_ORDER_MARK * needs_mark + format_csv_row(CSV_COLUMNS), end="")


def print_matches(output_format: SearchFormat, source: str, matches: list[Match]) -> None:
    """Print and flush the result of one query."""
    rows = [(rank, match.source, round(match.score, SCORE_DIGITS)) for rank, match in enumerate(matches, 1)]
    match output_format:
        case SearchFormat.JSONL:
            records = [{"source": name, "score": score} for _, name, score in rows]
            text = json.dumps({"source": source, "matches": records}) + "\n"
        case SearchFormat.CSV:
            text = "".join(format_csv_row((source, *row)) for row in rows)
        case SearchFormat.TABLE:
            text = f"{escape_unprintable(source)}\n   rank  score  match\n"
            text += "".join(
                f"{rank:7}  {score:.3f}  {escape_unprintable(name)}\n" for rank, name, score in rows
            )
    print(text, end="", flush=True)
