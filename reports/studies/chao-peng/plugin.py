"""Registers the writers of the Chao and Peng study."""

import sys
from pathlib import Path

from imbbench import hookimpl

# For summaries.py, which the studies share.
sys.path.append(str(Path(__file__).resolve().parents[1]))

import chao_peng_pages


@hookimpl
def imbbench_reporters() -> dict[str, object]:
    return {
        "summary.md": chao_peng_pages.write_summary,
        "tables.md": chao_peng_pages.write_tables,
        "ranks.svg": chao_peng_pages.write_ranks,
    }
