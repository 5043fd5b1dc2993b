"""A file for each application. operation.py says what such a file gives."""
