"""The built-in methods by name, with their default grids, search spaces and limits.

Classes are named by their import paths, so that a command imports only those that it uses.
"""

from functools import partial
from typing import Any

from imbbench import describe
from imbbench_plugins import checks, costs
from imbbench_plugins.classifiers import boosters
from imbbench_plugins.metrics import costs_of
from imbbench_plugins.weight_functions import PRINTED

_LU = (
    "Lu et al. 2019, Learning misclassification costs for imbalanced classification on gene "
    "expression data"
)
_OURS = f"{__package__}.classifiers"
_QUADRATIC: dict[str, Any] = {"quadratic": True, "max_rows": 100_000}
_probable = partial(describe, predicts_most_probable=True)
_ensemble = partial(_probable, wraps="base")
_two_at_a_time = partial(describe, wraps="base", defaults={"base": "logistic"}, two_class_base=True)
# One budget for all: 9 candidates, on three inner folds. Their log loss after calibration chooses,
# so that one fit serves every metric, and only the cut follows the user's.
_tuned = partial(
    describe,
    tuned_by="log-loss",
    inner_folds=3,
    calibrator=f"{__package__}.calibrators:Calibrator",
    cut=True,
)
_DEPTHS_AND_ROUNDS = {"max_depth": (2, 4, 6), "n_estimators": (15, 50, 150)}
_MOST_PAIRED_CLASSES = 100
_RATIOS = (1, 2, 10, 50, 100)
_HIDDEN = {"n_hidden": "5..100"}
_MARGIN = {"C": "0.001..100"}
_FOREST = {"max_features": "0.1..1", "min_samples_leaf": "1..10"}
_BOOSTED = {"learning_rate": "0.01..0.3"}
_MEMBERS = {"n_estimators": "10..50"}
_MCQP_GRID = {"w_alpha": (0.1, 0.5, 0.9, 0.99, 0.999), "w_b": (0.01, 1, 100, 10_000)}


def _require(library: str, n_classes: int, **_: Any) -> None:
    try:
        boosters.load_lightgbm() if library == "lightgbm" else boosters.load_extra(library)
    except ImportError as error:
        raise ValueError(str(error).removesuffix(".")) from error


def _pairs_suit(n_classes: int, **params: Any) -> None:
    if n_classes > _MOST_PAIRED_CLASSES:
        raise ValueError(f"over {_MOST_PAIRED_CLASSES} classes make too many pairs; use ovr")
    _matrix_suits(n_classes, **params)


def _matrix_suits(n_classes: int, cost_matrix: Any = None, **_: Any) -> None:
    if cost_matrix is not None:
        checks.cost_matrix(cost_matrix, n_classes)


def _weights_suit(n_classes: int, **params: Any) -> None:
    """Refuse the boosters' settings for a positive class where they would be ignored."""
    fractions = ("pos_bagging_fraction", "neg_bagging_fraction")
    for name in ("scale_pos_weight", "is_unbalance", *fractions):
        if n_classes > 2 and name in params:
            raise ValueError(f"{name} has no effect with more than two classes")


def _mcqp_memory(rows: int, columns: int, **params: Any) -> float:
    """Return the bytes of the system, of its Gram or kernel matrices and of the solver's copy."""
    solver = "dual" if params.get("kernel") == "rbf" else params.get("solver", "auto")
    side = {"dual": rows, "primal": columns}.get(solver, min(rows, columns))
    return 4 * 8.0 * side**2


def _all_activations(rows: int, columns: int, **params: Any) -> float:
    return 3 * 8.0 * rows * int(params.get("n_hidden", 10)) * int(params.get("n_estimators", 30))


_MCQP: dict[str, Any] = {
    "binary_only": True,
    "memory": _mcqp_memory,
    "citation": "Chao and Peng 2018, A cost-sensitive multi-criteria quadratic programming model "
    "for imbalanced data",
}

CLASSIFIERS = {
    "auto": describe(
        f"{_OURS}.auto:AutoClassifier",
        help="A calibrated blend of six learners, cut for the first metric or the costs.",
        takes_table=True,
        calibrator=f"{__package__}.calibrators:Stacker",
        cut=True,
        balances=True,
        inner_folds=3,
    ),
    "balanced-gb": describe(
        f"{_OURS}.auto:BalancedBoostingClassifier",
        space={"num_leaves": "4..64", "learning_rate": "0.01..0.3"},
        check=partial(_require, "lightgbm"),
        takes_table=True,
        balances=True,
        predicts_most_probable=True,
    ),
    "cs-mcqp": describe(
        f"{_OURS}.mcqp:CSMCQPClassifier", grid={"cost_ratio": _RATIOS, **_MCQP_GRID}, **_MCQP
    ),
    "mcqp": describe(
        f"{_OURS}.mcqp:CSMCQPClassifier",
        help="CS-MCQP with no cost.",
        grid=_MCQP_GRID,
        **_MCQP,
    ),
    "cs-elm": describe(
        f"{_OURS}.elm:CSELMClassifier",
        grid={"cost_ratio": (1, 2, 5, 10, 20, 50, 100)},
        check=_matrix_suits,
        citation=_LU,
        space=_HIDDEN,
    ),
    "elm": describe(
        f"{_OURS}.elm:ELMClassifier",
        citation="Huang, Zhu and Siew 2006, Extreme learning machine",
        space=_HIDDEN,
    ),
    "weighted-elm": describe(
        f"{_OURS}.elm:ELMClassifier",
        help="Regularised ELM in which each class weighs the same.",
        defaults={"n_hidden": 100, "class_weight": "balanced"},
        grid={"C": (0.01, 1, 100)},
        citation="Zong, Huang and Chen 2013, Weighted extreme learning machine for imbalance "
        "learning",
        space=_HIDDEN | {"C": "0.001..1000.0"},
    ),
    "ecs-elm": describe(
        f"{_OURS}.elm:ECSELMClassifier",
        balances=True,
        check=checks.one_weight_each,
        memory=_all_activations,
        citation="After Zhang and Zhang 2017, Evolutionary cost-sensitive extreme learning machine",
        space=_HIDDEN,
    ),
    "svm": describe(
        "sklearn.svm:SVC",
        help="Linear SVM.",
        defaults={"kernel": "linear"},
        **_QUADRATIC,
        space=_MARGIN,
    ),
    "cs-svm": describe(
        f"{_OURS}.cs_svm:CSSVMClassifier",
        grid={"cost_ratio": _RATIOS},
        binary_only=True,
        max_rows=100_000,
        space=_MARGIN,
    ),
    "rbf-svm": describe(
        "sklearn.svm:SVC",
        help="SVM with an RBF kernel.",
        **_QUADRATIC,
        space={"C": "0.01..1000", "gamma": "0.0001..10"},
    ),
    "logistic": _probable(
        "sklearn.linear_model:LogisticRegression",
        help="Logistic regression.",
        defaults={"max_iter": 1000},
        space={"C": "0.001..1000"},
    ),
    "naive-bayes": _probable(
        f"{_OURS}.naive_bayes:NaiveBayes",
        space={"var_smoothing": "1e-9..1"},
    ),
    "tree": _probable(
        "sklearn.tree:DecisionTreeClassifier",
        help="An unpruned CART tree.",
        space={"max_depth": "2..20", "min_samples_leaf": "1..20"},
    ),
    "c45": _probable(
        f"{_OURS}.c45:C45Classifier",
        citation="Quinlan 1993, C4.5: Programs for machine learning",
        space={"confidence": "0.05..0.5", "min_leaf": "1..20"},
    ),
    "knn": _probable(
        "sklearn.neighbors:KNeighborsClassifier",
        help="Nearest neighbours.",
        quadratic=True,
        space={"n_neighbors": "1..25", "weights": ["uniform", "distance"]},
    ),
    "lwl": _probable(
        f"{_OURS}.lwl:LWLClassifier",
        citation="Atkeson, Moore and Schaal 1997, Locally weighted learning",
        **_QUADRATIC,
    ),
    "rbf-network": describe(
        f"{_OURS}.rbf_network:RBFNetworkClassifier",
        space={"n_clusters": "1..10", "min_std": "0.01..1"},
    ),
    "mlp": _probable(
        "sklearn.neural_network:MLPClassifier",
        help="Multilayer perceptron.",
        defaults={"max_iter": 500},
        space={"hidden_layer_sizes": [(20,), (50,), (100,), (50, 50)], "alpha": "0.00001..1"},
    ),
    "small-mlp": _probable(
        f"{_OURS}.tuned:SmallPerceptron",
        defaults={"hidden_layer_sizes": 32, "solver": "lbfgs", "alpha": 1.0, "max_iter": 100},
        space={"hidden_layer_sizes": "8..64", "alpha": "0.01..100"},
        inner_folds=3,
    ),
    "random-forest": _probable(
        "sklearn.ensemble:RandomForestClassifier",
        help="Random forest.",
        space=_FOREST,
        inner_folds=3,
    ),
    "balanced-forest": _probable(
        f"{_OURS}.tree_ensembles:BalancedForest",
        help="Random forest on balanced bootstrap samples.",
        space=_FOREST,
    ),
    "imblearn-balanced-forest": _probable(
        "imblearn.ensemble:BalancedRandomForestClassifier",
        help="imbalanced-learn's own balanced forest: the same trees, more slowly.",
        space=_FOREST,
    ),
    "hist-gb": _probable(
        "sklearn.ensemble:HistGradientBoostingClassifier",
        help="Gradient-boosted trees.",
        # The library's default turns it on above 10,000 rows, which may part inner and final fits.
        defaults={"early_stopping": False},
        space=_BOOSTED | {"max_leaf_nodes": "4..64", "min_samples_leaf": "2..40"},
    ),
    "lightgbm": describe(
        boosters.lightgbm,
        check=_weights_suit,
        space=_BOOSTED | {"num_leaves": "4..64", "min_child_samples": "2..40"},
    ),
    "xgboost": describe(
        boosters.xgboost,
        check=_weights_suit,
        space=_BOOSTED | {"max_depth": "2..8", "min_child_weight": "0.1..10"},
    ),
    "catboost": describe(
        boosters.catboost,
        check=_weights_suit,
        space=_BOOSTED | {"depth": "2..8", "l2_leaf_reg": "1..30"},
    ),
    "tuned-lightgbm": _tuned(
        f"{_OURS}.tuned:TunedLightGBM",
        help="LightGBM, tuned by log loss, calibrated, and cut for the first metric.",
        grid=_DEPTHS_AND_ROUNDS,
        check=partial(_require, "lightgbm"),
    ),
    "tuned-xgboost": _tuned(
        f"{_OURS}.tuned:TunedXGBoost",
        help="XGBoost (an extra), tuned by log loss, calibrated, and cut for the first metric.",
        grid=_DEPTHS_AND_ROUNDS,
        check=partial(_require, "xgboost"),
    ),
    "tuned-catboost": _tuned(
        f"{_OURS}.tuned:TunedCatBoost",
        help="CatBoost (an extra), tuned by log loss, calibrated, and cut for the first metric.",
        grid=_DEPTHS_AND_ROUNDS,
        check=partial(_require, "catboost"),
    ),
    "tuned-logistic": _tuned(
        "sklearn.linear_model:LogisticRegression",
        help="Logistic regression, tuned by log loss, calibrated, and cut for the first metric.",
        defaults={"max_iter": 1000, "class_weight": "balanced"},
        grid={"C": (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100)},
    ),
    "tuned-rbf-svm": _tuned(
        f"{_OURS}.tuned:TunedSVM",
        help="An RBF SVM, tuned by log loss, calibrated, and cut for the first metric.",
        grid={"relative_gamma": (0.15, 0.7, 3), "C": (0.3, 3, 30)},
        balances=True,
    ),
    "ovr": _two_at_a_time(f"{_OURS}.one_versus:OneVersusRest", check=_matrix_suits),
    "ovo": _two_at_a_time(f"{_OURS}.one_versus:OneVersusOne", check=_pairs_suit),
    "adaboost": describe(
        f"{_OURS}.ensembles:AdaBoostM1Classifier",
        wraps="base",
        defaults={"base": "c45"},
        citation="Freund and Schapire 1996, Experiments with a new boosting algorithm",
        space=_MEMBERS,
    ),
    "bagging": _probable(
        f"{_OURS}.ensembles:BaggingClassifier",
        wraps="base",
        defaults={"base": "c45"},
        citation="Breiman 1996, Bagging predictors",
        space=_MEMBERS,
    ),
    "rusboost": describe(
        f"{_OURS}.tree_ensembles:RUSBoost",
        help="AdaBoost with undersampling in each round.",
        space={"n_estimators": "10..100", "learning_rate": "0.01..1"},
    ),
    "easy-ensemble": describe(
        f"{_OURS}.tree_ensembles:EasyEnsemble",
        help="AdaBoost on each of several samples.",
        space={"n_estimators": "5..30"},
    ),
    "imblearn-easy-ensemble": describe(
        "imblearn.ensemble:EasyEnsembleClassifier",
        help="imbalanced-learn's own EasyEnsemble: the same stumps, more slowly.",
        space={"n_estimators": "5..30"},
    ),
    "adaboost-stumps": describe(
        f"{_OURS}.tree_ensembles:StumpBoost",
        help="AdaBoost (SAMME) on 50 stumps, which is EasyEnsemble's member.",
        space={"n_estimators": "10..100", "learning_rate": "0.01..1"},
    ),
    "balanced-bagging": describe(
        "imblearn.ensemble:BalancedBaggingClassifier",
        help="Bagged trees, on balanced bags.",
        space=_MEMBERS | {"max_features": "0.3..1"},
    ),
    "self-paced-ensemble": _ensemble(
        f"{_OURS}.ensembles:SelfPacedEnsembleClassifier",
        defaults={"base": "tree"},
        undersamples=True,
        balances=True,
        citation="Liu et al. 2020, Self-paced ensemble for highly imbalanced massive data "
        "classification",
    ),
    "smoteboost": _ensemble(
        f"{_OURS}.ensembles:SMOTEBoostClassifier",
        defaults={"base": "c45"},
        balances=True,
        citation="Chawla, Lazarevic, Hall and Bowyer 2003, SMOTEBoost: Improving prediction of the "
        "minority class in boosting",
    ),
    "smotebagging": _ensemble(
        f"{_OURS}.ensembles:SMOTEBaggingClassifier",
        defaults={"base": "c45"},
        balances=True,
        citation="Wang and Yao 2009, Diversity analysis on imbalanced data sets by using ensemble "
        "models",
    ),
    # A strategy's cost replaces its default one, so it does not correct twice.
    "adacost": _ensemble(
        f"{_OURS}.ensembles:AdaCostClassifier",
        defaults={"base": "c45"},
        binary_only=True,
        citation="Fan, Stolfo, Zhang and Chan 1999, AdaCost: Misclassification cost-sensitive "
        "boosting",
    ),
    "majority": describe(
        "sklearn.dummy:DummyClassifier", help="Always the largest class of the training rows."
    ),
}

_BATISTA = (
    "Batista, Prati and Monard 2004, A study of the behavior of several methods for balancing "
    "machine learning training data"
)
_SMOTE = f"{__package__}.resamplers.synthetic"
_CLEANERS = f"{__package__}.resamplers.cleaning"
_SYNTHETIC = {"k_neighbors": "1..10"}
_CLEANING = {"n_neighbors": "1..7"}


def _neighbours_are_a_number(n_classes: int, n_neighbors: Any = 3, **_: Any) -> None:
    checks.count("n_neighbors", n_neighbors)


_editing = partial(describe, check=_neighbours_are_a_number, space=_CLEANING)

RESAMPLERS = {
    "ros": describe(
        "imblearn.over_sampling:RandomOverSampler",
        help="Random oversampling.",
        rival="random oversampling",
    ),
    "rus": describe("imblearn.under_sampling:RandomUnderSampler", help="Random undersampling."),
    "smote": describe(f"{_SMOTE}:SMOTE", citation="Chawla et al. 2002, SMOTE", space=_SYNTHETIC),
    "smote-enn": describe(
        f"{_SMOTE}:SMOTEENN",
        quadratic=True,
        citation=_BATISTA,
        space=_SYNTHETIC,
    ),
    "smote-tomek": describe(
        f"{_SMOTE}:SMOTETomek",
        quadratic=True,
        citation=_BATISTA,
        space=_SYNTHETIC,
    ),
    "adasyn": describe(f"{_SMOTE}:ADASYN", citation="He et al. 2008, ADASYN", space=_SYNTHETIC),
    "borderline-smote": describe(
        f"{_SMOTE}:BorderlineSMOTE",
        citation="Han, Wang and Mao 2005, Borderline-SMOTE",
        space=_SYNTHETIC | {"m_neighbors": "5..15"},
    ),
    "kmeans-smote": describe(
        f"{_SMOTE}:KMeansSMOTE",
        space={
            "k_neighbors": "1..5",
            "n_clusters": "2..20",
            "cluster_balance_threshold": "0.1..0.5",
        },
    ),
    "svm-smote": describe(f"{_SMOTE}:SVMSMOTE", max_rows=100_000, space=_SYNTHETIC),
    "cnn": describe(
        f"{_CLEANERS}:CondensedNearestNeighbours",
        citation="Hart 1968, The condensed nearest neighbor rule",
    ),
    "imblearn-cnn": describe(
        "imblearn.under_sampling:CondensedNearestNeighbour",
        help="imbalanced-learn's CNN, which is slower and skips some rows that it should keep.",
        max_rows=100_000,
    ),
    "imblearn-oss": describe(
        "imblearn.under_sampling:OneSidedSelection", help="imbalanced-learn's OSS."
    ),
    "oss": describe(
        f"{_CLEANERS}:OneSidedSelection",
        citation="Kubat and Matwin 1997, Addressing the curse of imbalanced training sets",
    ),
    "enn": describe(
        "imblearn.under_sampling:EditedNearestNeighbours",
        help="Edited nearest neighbours.",
        space=_CLEANING,
    ),
    "repeated-enn": _editing(f"{_CLEANERS}:RepeatedENN"),
    "all-knn": _editing(f"{_CLEANERS}:AllKNN"),
    "ncr": _editing(f"{_CLEANERS}:NeighbourhoodCleaning"),
    "tomek": describe(
        "imblearn.under_sampling:TomekLinks", help="Drop the majority end of Tomek links."
    ),
    "near-miss": describe(
        "imblearn.under_sampling:NearMiss",
        help="Keep the majority nearest the minority.",
        space=_CLEANING,
    ),
    "instance-hardness": describe(
        "imblearn.under_sampling:InstanceHardnessThreshold",
        help="Drop the majority rows hardest to classify.",
    ),
    "cluster-centroids": describe(
        "imblearn.under_sampling:ClusterCentroids",
        help="Replace the majority by its k-means centres.",
    ),
}

STRATEGIES = {
    **{
        form: describe(
            costs.printed_function(form),
            help=f"Lu's fitted function {form} of w and the imbalance ratio, which is kept to 1-8.",
            prepare=costs.check_function,
            binary_only=True,
            citation=_LU,
        )
        for form in PRINTED
    },
    "grid": describe(
        costs.grid, prepare=costs.check_grid, tuned_by="wca", binary_only=True, citation=_LU
    ),
    "fitted": describe(costs.fitted, prepare=costs.load_fitted, binary_only=True, citation=_LU),
    "bayes": describe(costs.bayes, check=costs.check_bayes),
    "balanced": describe(costs.balanced, rival="class weights"),
    "cost": describe(costs.cost, check=costs_of, fixed_cost=True),
    "threshold": describe(
        costs.threshold, defaults={"via": "threshold"}, rival="a tuned threshold"
    ),
}

CALIBRATORS = {
    "calibrate": describe(
        f"{__package__}.calibrators:Calibrator",
        citation="Platt 1999, Probabilistic outputs for support vector machines",
    ),
    "stack": f"{__package__}.calibrators:Stacker",
}
TRANSFORMERS = {"select": f"{__package__}.transformers:SelectFeatures"}
