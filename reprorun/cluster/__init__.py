"""Runs cells on an existing Dask cluster. Importing this package needs the `dask` extra."""

from importlib.util import find_spec

from reprorun.errors import InputError

if find_spec("distributed") is None:
    raise InputError("--cluster needs Dask; install it with `pip install 'reprorun[dask]'`")

from reprorun.cluster.client import Cluster

__all__ = ["Cluster"]
