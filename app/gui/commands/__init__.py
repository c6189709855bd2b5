"""The handlers of actions. A command prompts the user; `model.edits` makes the change."""
