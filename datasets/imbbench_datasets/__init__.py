"""The dataset catalogue of imbbench."""
