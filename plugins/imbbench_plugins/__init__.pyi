# For hooks.py.
from . import method_sets as method_sets
from . import metrics as metrics
from . import registered as registered

# The public names.
from .classifiers.elm import CSELMClassifier as CSELMClassifier
from .classifiers.mcqp import CSMCQPClassifier as CSMCQPClassifier
from .weights.search import best_cost_ratio as best_cost_ratio
from .weights.search import subsample as subsample
