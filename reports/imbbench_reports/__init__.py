"""The report writers of imbbench."""
