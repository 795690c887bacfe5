"""Size limits on input."""

SUMMARY_CHARACTERS = 500
FILE_BYTES = 256 * 1024
TAGS = 50
QUERY_BYTES = 64 * 1024
YAML_DEPTH = 10
# An edit parses the file once for each field that it changes.
YAML_VALUES = 10_000
IMPORT_BYTES = 256 * 1024 * 1024
IMPORT_TEXT_BYTES = 16 * 1024 * 1024
HTTP_BODY_BYTES = 10 * 1024 * 1024
