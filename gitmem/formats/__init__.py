"""Reading and editing YAML, JSON, TOML and Markdown files."""
