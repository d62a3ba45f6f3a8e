"""A package, so that its files may have the same names as those of test/cases."""
