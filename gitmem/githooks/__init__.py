"""The git hooks and the merge driver: installing them, and what each one does."""
