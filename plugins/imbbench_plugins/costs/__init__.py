"""Cost strategies: functions from training labels to a cost, or to candidates."""
