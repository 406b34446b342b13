"""Edit versions, and merge lines of edits."""
