"""From the text of a method to a fitted model: steps, cost routing and inner tuning."""
