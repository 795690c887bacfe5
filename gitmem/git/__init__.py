"""The only package that runs git or uses pygit2."""
