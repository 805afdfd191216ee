"""Planning a comparison, evaluating its folds and storing the predictions."""
