"""From stored predictions to scores, rankings and significance."""
