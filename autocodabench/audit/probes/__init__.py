"""The scorer as a black box: the baseline's predictions are changed, and scored again."""
