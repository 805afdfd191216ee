"""imbbench's built-in methods and metrics. The names in ``__all__`` are public."""

from imbbench_plugins.classifiers.cs_elm import CSELMClassifier
from imbbench_plugins.classifiers.mcqp import CSMCQPClassifier

__all__ = ["CSELMClassifier", "CSMCQPClassifier"]
