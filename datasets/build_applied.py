"""Rebuild imbbench_datasets/data/applied from the whole tables.

    python datasets/build_applied.py FOLDER

FOLDER holds NAME.parquet for each table of credits.toml, with the class last as `target`, and
NAME.costs.parquet for one that has costs for each row.
"""

import argparse
import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

OUT = Path(__file__).parent / "imbbench_datasets/data/applied"
MOST_ROWS = 10_000
SEED = 0


def sample(table: pd.DataFrame) -> pd.DataFrame:
    """Return a stratified sample of at most MOST_ROWS rows, in their order."""
    if len(table) <= MOST_ROWS:
        return table
    rows, _ = train_test_split(
        np.arange(len(table)), train_size=MOST_ROWS, stratify=table["target"], random_state=SEED
    )
    return table.iloc[np.sort(rows)].reset_index(drop=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    sizes = {}
    for name, facts in tomllib.loads((OUT / "credits.toml").read_text("utf-8")).items():
        whole = pd.read_parquet(folder / f"{name}.parquet")
        # A wide table of small integers then loads several times sooner.
        for column in whole.select_dtypes("int64"):
            whole[column] = pd.to_numeric(whole[column], downcast="integer")
        features = whole.drop(columns="target")
        if "costs" in facts:
            costs = pd.read_parquet(folder / f"{name}.costs.parquet")[facts["costs"]]
            whole = pd.concat([features, costs, whole["target"]], axis=1)
        table = sample(whole)
        table.to_parquet(OUT / f"{name}.parquet", compression="zstd", compression_level=19)
        sizes[name] = {
            "source_rows": len(whole),
            "features": features.shape[1],
            "nominal": features.select_dtypes("category").shape[1],
            "classes": np.bincount(table["target"]).tolist(),
        }
    lines = ",\n".join(f' "{name}": {json.dumps(size)}' for name, size in sizes.items())
    (OUT / "sizes.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
