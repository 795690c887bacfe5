"""Importing learnings from files, and exporting them in a form that imports again."""
