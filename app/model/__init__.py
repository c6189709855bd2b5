"""The document, its edits and the undo history. Independent of Qt."""
