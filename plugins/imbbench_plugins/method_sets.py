"""The built-in sets of methods: the defaults, the papers' rivals and the stored field."""

from imbbench import describe

_PAPER_CLASSIFIERS = "cs-mcqp mcqp svm cs-svm c45 naive-bayes logistic rbf-network mlp lwl"
_PAPER_RESAMPLERS = ("smote", "oss", "cnn", "smote-enn", "smote-tomek")
_WRAPPERS = (*(f"{name}+{{}}" for name in _PAPER_RESAMPLERS), "adaboost:base={}", "bagging:base={}")

# Chosen by role, and fixed before the tuned rivals were scored. Each has its default size and grid.
_FIELD = {
    "papers": "cs-mcqp mcqp cs-svm cs-elm f3+cs-elm elm weighted-elm ecs-elm",
    "plain": "logistic naive-bayes c45 random-forest lightgbm",
    "resampled, weak": " ".join(f"{name}+c45" for name in _PAPER_RESAMPLERS) + " smote+logistic",
    "resampled, strong": "smote+lightgbm adasyn+lightgbm borderline-smote+lightgbm rus+lightgbm",
    "class weights": "balanced+logistic balanced+lightgbm",
    "tuned thresholds": "threshold+logistic smote+threshold+logistic threshold+random-forest "
    "threshold+small-mlp",
    "tuned": "tuned-lightgbm tuned-xgboost tuned-catboost tuned-logistic tuned-rbf-svm",
    "resampled, tuned": "smote+tuned-lightgbm",
    "ensembles": "balanced-forest balanced-bagging easy-ensemble rusboost self-paced-ensemble",
    "imbbench's own": "balanced-gb auto",
}
_ON_SEVERAL_CLASSES = (
    "balanced+ovr:base=cs-mcqp balanced+ovo:base=cs-mcqp balanced+ovo:base=cs-svm cs-elm elm "
    f"weighted-elm ecs-elm {_FIELD['plain']} smote+c45 smote+logistic smote+lightgbm rus+lightgbm "
    f"{_FIELD['class weights']} threshold+logistic threshold+random-forest threshold+small-mlp "
    f"{_FIELD['tuned']} balanced-forest balanced-gb auto"
)
# These are slow on thousands of columns, so they are not stored on the gene sets.
_COSTLY_ON_GENES = (
    "tuned-catboost threshold+small-mlp adasyn+lightgbm borderline-smote+lightgbm rus+lightgbm "
    "balanced+lightgbm easy-ensemble rusboost self-paced-ensemble balanced-gb"
)

METHOD_SETS = {
    # One of each remedy, in a form that is quick on a large table. `auto` takes most of the time.
    "baselines": [
        "logistic",
        "balanced+logistic",
        "threshold+logistic",
        "smote+logistic",
        "cs-mcqp",
        "balanced+cs-elm",
        "rus+tree",
        "balanced-forest:n_estimators=30",
        "threshold+hist-gb:max_iter=50",
        "balanced-gb",
        "auto",
    ],
    "cost-baselines": [
        "cost+logistic",
        "threshold+logistic",
        "rus+threshold+logistic",
        "cs-mcqp",
        "cost+cs-elm",
        "threshold+naive-bayes",
        "cost+c45",
        "calibrate+cost+balanced-gb",
        "auto",
    ],
    "chao-peng": describe(
        [
            *_PAPER_CLASSIFIERS.split(),
            *(wrapper.format(base) for wrapper in _WRAPPERS for base in ("c45", "svm")),
        ],
        help="A reconstruction of the 24 methods that Chao and Peng compare.",
    ),
    "field": describe(
        " ".join(_FIELD.values()).split(),
        help="The methods whose results are stored, to rank a new one against.",
    ),
    "field-multiclass": describe(
        _ON_SEVERAL_CLASSES.split(), help="The field for several classes."
    ),
    "field-costly-on-genes": describe(
        _COSTLY_ON_GENES.split(), help="Those of the field that are not stored on the gene sets."
    ),
}
