"""The flags that say how to read data, shared by every command that does."""

from collections.abc import Callable

from imbbench.cli.flags import Flags, with_flags

# Keyword of DataOptions: its type, its placeholder and its help.
_FLAGS: Flags = {
    "target": (str, "COL", "The class column, by name or position from 1. Default: the last."),
    "positive": (list[str], "LABEL", "The positive class; repeatable. Default: the minority."),
    "group": (str, "COL", "Keep rows with the same value here on one side of every split."),
    "time": (str, "COL", "Test only on rows that are later in this column."),
    "drop": (list[str], "COL", "Leave a column out; repeatable."),
    "nominal": (list[str], "COL", "Read a column as categories, exactly as written; repeatable."),
    "missing": (list[str], "TEXT", "A further value that means 'no value'; repeatable."),
    "separator": (str, "CHAR", "What separates columns: a character, 'tab' or 'space'."),
    "encoding": (str, "NAME", "The text encoding, such as cp1251."),
    "header": (int, "LINE", "The line with the column names, or 0 for none."),
    "skip_line": (list[int], "LINE", "Leave a line of the file out; repeatable."),
    "decimal": (str, "MARK", "The decimal mark: 'point' or 'comma'."),
    "date_order": (str, "ORDER", "How to read 01/02/03: dmy, mdy or ymd."),
    "sheet": (str, "NAME", "The sheet of a workbook, by name or position from 1."),
}


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets those that were given as ``data_options``."""
    return with_flags(command, "data_options", _FLAGS)
