"""The whole path from Python gives what the commands give."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import imbbench

pytestmark = pytest.mark.filterwarnings("ignore::imbbench.Notice")


@pytest.mark.parametrize("table", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_any_table_gives_what_the_commands_give(succeed, customers, table):
    train, new = table(customers("train.csv", 200)), table(customers("new.csv", 100, seed=1))
    printed = succeed("fit train.csv -m threshold+logistic --metric cost:fn=4 --seed 3").stdout
    model = imbbench.fit_model(train, "threshold+logistic", metric="cost:fn=4", seed=3)
    assert f"threshold: {model.threshold_:.4g}" in printed
    assert printed.splitlines()[-2] in repr(model)
    expected = succeed("predict model.imbbench new.csv --explain").table(keep_default_na=False)
    assert model.predict(new).tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], expected["probability"])
    assert model.reasons(new).to_dict() == expected.filter(like="reason").to_dict()
    evaluation = succeed("evaluate model.imbbench new.csv").stdout
    assert f"{model.evaluate(new)}\n" == evaluation
    assert succeed("evaluate", model.save("saved"), "new.csv").stdout == evaluation
    assert repr(imbbench.load_model("saved")) == repr(model)


@pytest.mark.parametrize("method", ["logistic", "calibrate+svm", LogisticRegression(C=0.1)])
def test_a_row_is_flagged_above_the_threshold(customers, method):
    frame = customers("train.csv", 200)
    model = imbbench.fit_model(frame, method)
    above = model.predict_proba(frame)[:, 1] > model.threshold_
    assert above.tolist() == (model.predict(frame) == model.positive_).tolist()


def test_predictions_line_up_with_the_table_and_keep_the_labels_type(customers):
    frame = customers("train.csv", 200).assign(left=lambda frame: frame["left"] == "yes")
    model, some = imbbench.fit_model(frame, "logistic"), frame.sample(50, random_state=0)
    joined = some.join(model.predictions(some, top=5, explain=True))
    assert joined.loc[joined["prediction"], "rank"].sort_values().tolist() == [1, 2, 3, 4, 5]
    assert joined.loc[joined["rank"] == 1, "debt"].item() > 1


def test_the_users_text_stays_text_in_a_notebook(customers):
    def marked(frame):
        return frame.rename(columns={"left": "<i>left"}).replace({"yes": "<script>"})

    model = imbbench.fit_model(customers("train.csv", 200, change=marked), "logistic")
    for shown in (model, model.evaluate(customers("new.csv", 100, seed=1, change=marked))):
        html = shown._repr_html_()
        assert ("&lt;script&gt;" in html, "<script>" in html, "<i>" in html) == (True, False, False)


def test_bad_input_is_an_input_error_and_loses_nothing(customers, tmp_path):
    frame, file = customers("train.csv", 200), tmp_path / "train.csv"
    with pytest.raises(imbbench.InputError, match="Did you mean 'seed'"):
        imbbench.fit_model(frame, "logistic", sead=1)
    with pytest.raises(imbbench.InputError, match="Did you mean 'metric'"):
        imbbench.fit_model(frame, "logistic", metrics="f1")
    with pytest.raises(imbbench.InputError, match="Did you mean 'metrics'"):
        imbbench.compare(frame, "logistic", metric="f1")
    with pytest.raises(imbbench.InputError, match="lower confidence="):
        imbbench.fit_model(frame, "logistic", require="tpr>=0.99")
    model = imbbench.fit_model(file, "logistic")
    with pytest.raises(imbbench.InputError, match="is an input"):
        model.save(file)
    with pytest.raises(imbbench.InputError, match="all_rows="):
        model.evaluate(file)
    assert model.evaluate(file, "tpr", all_rows=True).counts["rows"] == 200


def test_a_notice_is_a_warning_at_the_callers_line(customers):
    frame = customers("train.csv", 200)
    with pytest.warns(imbbench.Notice, match="'gold'") as warned:
        imbbench.fit_model(frame, "logistic").predict(frame[:1].assign(plan="gold"))
    assert warned[-1].filename == __file__


def test_an_array_may_still_have_a_column_that_training_left_out(blobs):
    X, y = blobs()
    numbered = np.column_stack([np.arange(len(y)), X])
    model = imbbench.fit_model((numbered, y), "logistic")
    assert "Columns: 'column2', 'column3' and 'column4'" in repr(model)
    assert (model.predict_proba(numbered) == model.predict_proba(X)).all()
