"""The classifiers, resamplers, cost strategies and metrics that ship with imbbench."""
