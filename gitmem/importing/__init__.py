"""Import learnings from files, and export them in a form that import reads back."""
