import io
from datetime import date
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from imbbench import InputError, load_dataset


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def as_typed(frame):
    return frame.assign(income=frame["income"].astype(str).str.replace(".", ","))


LAYOUTS = {
    "plain": rows_of,
    "titles": lambda f: [["Customers"], ["Exported", date(2024, 4, 1)], [], *rows_of(f)],
    "offset": lambda f: [[], [], *([None, None, *row] for row in rows_of(f))],
    "empty rows": lambda f: [row for kept in rows_of(f) for row in (kept, [])],
    "numbers as text": lambda f: rows_of(as_typed(f)),
    "footnote": lambda f: [*rows_of(f), [], ["Source: the shop"]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbooks(layout, read, customers, assert_customers):
    content = workbook(notes=[["Read me"]], data=LAYOUTS[layout](customers), spare=[])
    assert_customers(read(content, "book.xlsx"))


def test_number_cells_have_no_decimal_mark_to_mistake(read):
    rows = [["a", "b", "when", "y"], [1.234, "2,5", date(1970, 1, 3), 1], [7, "1", None, 0]]
    assert read(workbook(data=rows)).X.iloc[0].tolist() == [1.234, 2.5, 2]


def test_several_tables_need_the_option(read, customers):
    content = workbook(Train=rows_of(customers), Test=rows_of(customers[:10]))
    with pytest.raises(InputError, match=r"'Train' and 'Test'.*--sheet"):
        read(content)
    assert len(read(content, sheet="test").y) == len(read(content, sheet=2).y) == 10
    with pytest.raises(InputError, match="Did you mean 'Train'"):
        read(content, sheet="trian")


def test_a_bad_cell_gives_the_row_number_that_the_sheet_shows(read, customers):
    rows = [[], [], *rows_of(customers)]
    rows[9][0] = "old"
    with pytest.raises(InputError, match=r"'old' \(line 10\)"):
        read(workbook(data=rows))
    assert len(read(workbook(data=rows), header=3, skip_line=10).y) == 39


def test_parquet(read, customers, assert_customers):
    assert_customers(read(customers.to_parquet()))
    assert_customers(read(customers.set_index("age").to_parquet()))
    assert_customers(read(customers.set_axis(customers.index[::-1].tolist()).to_parquet()))


def test_parquet_types_are_trusted(read):
    frame = pd.DataFrame(
        {
            "price": [Decimal("1.234"), None],
            "day": [date(1970, 1, 3), None],
            "code": pd.Categorical(["01", "2"]),
            "y": [True, False],
        }
    )
    assert read(frame.to_parquet()).X.iloc[0].tolist() == [1.234, 2, "01"]


def test_a_folder_of_parquet_parts_is_one_table(tmp_path, customers, assert_customers):
    customers[:25].to_parquet(tmp_path / "part-00000.parquet", index=False)
    customers[25:].to_parquet(tmp_path / "part-00001.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_customers(load_dataset(tmp_path))


def test_cut_files_are_refused(read, customers):
    with pytest.raises(InputError, match="Parquet file cannot be read"):
        read(customers.to_parquet()[:-20])
    with pytest.raises(InputError, match="not a workbook"):
        read(workbook(data=rows_of(customers))[:-200])
    with pytest.raises(InputError, match="workbook is empty"):
        read(workbook(data=[]))
