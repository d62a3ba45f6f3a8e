"""Saves each job that kern compiles, with its target, in the folder KERN_TEST_JOBS.

code_plugin.py runs this, and puts it on the path of every Python that a test starts. It waits until the program itself
imports kern's cache, so that it changes nothing that a test could see.
"""

import importlib.machinery
import os
import pickle
import sys
import tempfile


def record_jobs(cache):
    find = cache.find

    def find_and_record(job, *arguments, **keywords):
        found = find(job, *arguments, **keywords)
        if folder := os.environ.get("KERN_TEST_JOBS"):
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                pickle.dump((job, found.target), file)
        return found

    cache.find = find_and_record


class Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        record_jobs(module)


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "kern._cache" else None
        if spec:
            spec.loader = Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, Finder)
