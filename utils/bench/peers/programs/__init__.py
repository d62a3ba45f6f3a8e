"""The peers of the suite `programs`."""
