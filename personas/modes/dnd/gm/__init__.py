"""The model's part as dungeon master: its prompts, its rulings, and their checks."""
