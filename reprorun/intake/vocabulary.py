"""Names that tell a package from a word, a C library or a row about rev ref sha the machine."""

import re
from functools import lru_cache

from reprorun.intake.modules import STDLIB, normalise, package_for


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


# Enough to trust "name 1.2" in running prose. Any other name needs a list or an import around it.
POPULAR = _words("""
    accelerate aiobotocore aiohttp aiosqlite albumentations alembic altair anndata ansible ansible-core
    anthropic anyio apache-airflow arviz astroid astropy asyncpg attrs autograd awkward babel bcrypt
    beautifulsoup4 biopython bitsandbytes black bokeh boto3 botocore bottleneck cached-property cartopy
    catboost cattrs celery certifi cffi cftime chardet charset-normalizer chromadb click cloudpickle
    coverage cryptography cupy cvxpy cython dash dask datasets deepspeed diffusers dill distributed django
    djangorestframework docutils duckdb einops elasticsearch eventlet fastai fastapi fastparquet fiona
    flake8 flask flask-sqlalchemy flax fsspec gensim geopandas gevent gradio greenlet grpcio gunicorn gym
    gymnasium h5netcdf h5py holoviews httpcore httpx huggingface-hub hypothesis imageio importlib-metadata
    importlib-resources ipykernel ipython ipywidgets isort itsdangerous jax jaxlib jinja2 joblib jsonschema
    jupyter jupyterlab keras kombu langchain langchain-core langgraph librosa lightgbm lightning llama-index
    llvmlite loguru lxml markupsafe marshmallow matplotlib mlflow msgpack msgspec mypy napari nbconvert
    netcdf4 networkx nltk numba numexpr numpy numpyro onnx onnxruntime openai opencv-python openpyxl optax
    optuna orjson packaging pandas paramiko peft pendulum pillow pip plotly pluggy polars protobuf psutil
    psycopg psycopg2 psycopg2-binary pyarrow pybind11 pydantic pydantic-core pydantic-settings pygame
    pygments pyinstaller pyjwt pylint pymc pymongo pymysql pyodbc pyopenssl pyparsing pyproj pyqt5 pyqt6
    pyside2 pyside6 pyspark pytensor pytest pytest-asyncio pytest-cov pytest-xdist python-dateutil
    pytorch-lightning pytz pyvista pyyaml pyzmq qiskit rasterio ray redis regex requests rich ruamel-yaml
    ruff s3fs safetensors sanic scanpy scikit-image scikit-learn scipy scrapy seaborn selenium
    sentence-transformers sentencepiece setuptools shapely six spacy sphinx sqlalchemy sqlmodel
    stable-baselines3 starlette statsmodels streamlit sympy tenacity tensorboard tensorflow threadpoolctl
    tiktoken timm tokenizers torch torchaudio torchmetrics torchvision tornado tqdm traitlets transformers
    trio triton trl twisted typer typing-extensions ujson ultralytics urllib3 uvicorn uvloop vllm vtk wandb
    watermark websockets werkzeug wheel wrapt xarray xformers xgboost xlrd xlsxwriter yarl zarr
""")

_NOT_PACKAGES = _words("""
    a about accuracy after all alma almalinux alpine amd anaconda and android api app apple arch
    architecture at avg backports bash bazel before best bits blas bogomips branch brew browser build built
    busybox by byteorder cache cc centos channel chrome chromium clang client cloud cmake colab commit
    compiler conda conda-build cpu cpython cublas cuda cuda-runtime cudatoolkit cudnn current cython-runtime
    darwin database date db debian default device distribution docker driver duration edge elapsed engine
    env environment epoch error example executable expected fedora ffmpeg figure file firefox for format
    freebsd from g gcc gdal gdal-data geos git glibc go google got gpu hadoop hdf5 helm homebrew host http
    icu in index installed intel ios ip is jaraco java jdk jre julia kernel kubernetes lang lapack latest
    level libc line linux llvm locale lock loss lr mac machine macos mamba manjaro mariadb max mean memory
    mesa metadata metal micromamba min miniconda miniforge mint mkl mongodb monterey mpl-toolkits mps msvc
    musl mysql name nccl new nginx nixos node nodejs npm nt ntsecuritycon nvcc nvidia nvidia-driver of old
    on openblas opengl openjdk openmp openssl opensuse or oracle os os-release osx output package packages
    pdm perl pixi pkg-resources platform poetry port postgres postgresql powershell previous processor proj
    protocol py3 pycharm pydev-ipython pydevconsole pyenv pypy python python-bits python3 qt r rabbitmq ram
    release result revision rhel rocky rocm ruby runtime rust rustc safari scala schema score sdk section
    sequoia server shell since sitecustomize size sonoma spark spec sphinxcontrib sqlite ssl std step
    storemagic system tag tcl tensorrt terraform test the threshold time timeout tk tls to total ubuntu uv v
    value ventura ver version versions vs-code vscode vulkan was win windows with wsl wsl2 x xcode xrt zlib
    zope zsh
""")
_MACHINE_ROW = re.compile(
    r"(?:os|cpu|gpu|cuda|python|kernel|libc|lc|pydevd|system|platform|sys)-(?:\w+-)*?(?:version|release"
    r"|bits|build|runtime|driver|mhz|info|api|compiler|file-utils|plugins|tracing)$|pydevd|.*-ufunc$"
)
_LIBRARY_PACKAGES = _words(
    "libcst libclang librosa libsass libpysal libtmux libmambapy libarchive-c libvirt-python"
)

_NICKNAMES = _pairs("""
    airflow:apache-airflow beautifulsoup:beautifulsoup4 django-rest-framework:djangorestframework
    drf:djangorestframework feather:feather-format hf-hub:huggingface-hub jinja:jinja2
    jupyter-lab:jupyterlab jupyter-notebook:notebook lxml-etree:lxml mpl:matplotlib np:numpy
    onnx-runtime:onnxruntime openai-gym:gym opencv:opencv-python pd:pandas pil:pillow psycopg2:psycopg2
    psycopg3:psycopg pyqt:pyqt5 pytables:tables pytorch-geometric:torch-geometric pytorch:torch
    sb3:stable-baselines3 stable-baselines-3:stable-baselines3 tf:tensorflow
    torch-lightning:pytorch-lightning
""")
_CONDA_NAMES = _pairs("""
    antlr-python-runtime:antlr4-python3-runtime brotli-python:brotli dask-core:dask docker-py:docker
    jsonschema-with-format-nongpl:jsonschema lief-python:lief msgpack-python:msgpack
    nbconvert-core:nbconvert nbconvert-pandoc:nbconvert opencv:opencv-python py-lief:lief
    py-opencv:opencv-python py-xgboost:xgboost pyarrow-core:pyarrow pyg:torch-geometric pyqt:pyqt5
    pytables:tables python-blosc:blosc python-build:build python-duckdb:duckdb python-eccodes:eccodes
    python-fastjsonschema:fastjsonschema python-flatbuffers:flatbuffers python-graphviz:graphviz
    python-kaleido:kaleido python-libarchive-c:libarchive-c python-lmdb:lmdb python-tzdata:tzdata
    python-wget:wget python-xxhash:xxhash pytorch-cpu:torch pytorch-gpu:torch pytorch:torch ray-core:ray
    redis-py:redis torchtriton:triton typer-slim-standard:typer-slim uvicorn-standard:uvicorn
""")
_NATIVE = _words("""
    alsa-lib anaconda aom arrow-cpp attr binutils blas blas-devel blosc boost-cpp brotli brotli-bin brunsli
    bzip2 c-ares c-blosc2 ca-certificates cairo cfitsio charls cmake console-shortcut cpuonly cpython
    cudatoolkit cudnn curl cyrus-sasl dav1d dbus double-conversion eigen expat ffmpeg fftw fmt fontconfig
    freeglut freetype freexl fribidi gdk-pixbuf geos geotiff gettext gflags giflib git glew glib glib-tools
    glog gmp gnutls graphite2 graphviz grpc-cpp gsl gstreamer gtk2 gtk3 gts harfbuzz hdf4 hdf5 icc-rt icu
    imath intel-openmp jasper jbig jpeg json-c jsoncpp jxrlib kealib keyutils krb5 lame lcms2 lerc
    llvm-openmp lz4-c lzo magma make metis minizip mkl mkl-devel mkl-include mpc mpfr mpg123 mpi mpich mysql
    nccl ncurses nettle ninja ninja-base nlohmann-json nodejs nomkl nspr nss ocl-icd openblas openexr
    openh264 openjdk openjpeg openldap openmpi openssl orc p11-kit pandoc pango patch patchelf pcre pcre2
    perl pixman pkg-config poppler poppler-data postgresql powershell-shortcut proj pthread-stubs
    pthreads-win32 pugixml pybind11-abi python-abi python-app python-gil pytorch-cuda pytorch-mutex qhull qt
    rav1e re2 readline reproc reproc-cpp rhash s2n simdjson sleef snappy sqlite suitesparse svt-av1 tbb
    tbb-devel tiledb tk tzcode tzdata ucrt ucx unixodbc uriparser utf8proc vc wayland winpty x264 x265
    xerces-c xkeyboard-config xxhash xz yaml yaml-cpp zeromq zfp zlib zlib-ng zstd
""")
_NATIVE_FAMILY = re.compile(
    r"xorg-|xcb-|xz-|aws-(?:c-|crt-|sdk-|checksums)|azure-.*-cpp|fonts?-|gst-|qt\d?-(?:main|webengine)"
    r"|qtbase|m2w?\d*-"
    r"|msys2-|r-|cuda-(?!python)|mysql-(?:common|libs)|vs20\d\d|vc14|pulseaudio|at-spi2|atk-|gettext-|.*-"
    r"(?:linux|osx|win)-(?:64|arm64|aarch64)$"
)


@lru_cache(maxsize=4096)
def stated_package(label: str) -> str | None:
    """The package that a person or a version dump means by `label`; None for what is not a package."""
    name = normalise(label.replace(" ", "-"))
    if name in _NICKNAMES:
        return _NICKNAMES[name]
    if (
        name in _NOT_PACKAGES
        or label.lower().partition(".")[0] in STDLIB
        or label[0] == "_"
        or _MACHINE_ROW.match(name)
    ):
        return None
    if _is_library(name) or (" " in label and name not in POPULAR) or not label[0].isalpha() or len(name) < 2:
        return None
    package = package_for(label)
    # A dotted name is a submodule (lxml.etree) or a namespace's package (zope.interface, jaraco.text).
    return package if "." not in label or package in POPULAR or "-" in package else name


def conda_package(label: str, build: str = "", version: str = "") -> str | None:
    """The PyPI name for a row of a conda listing; None for C libraries, tools and metapackages."""
    name = normalise(label)
    if label[0] == "_" or name in ("python", "anaconda") or _is_library(name) or _NATIVE_FAMILY.match(name):
        return None
    is_python_build = bool(re.search(r"(?:^|[_\d]|[cg]pu|mkl)py(?:\d|h|_|$)", build))
    if name in _NATIVE and not (is_python_build and name in ("brotli", "tzdata", "ninja", "xxhash", "cmake")):
        return None
    if name == "ruamel-yaml" and label == "ruamel_yaml":
        return "ruamel-yaml-conda"
    name = "pyqt6" if name == "pyqt" and version.startswith("6") else _CONDA_NAMES.get(name, name)
    name = name.removesuffix("-base")
    return name if is_python_build or not build or name in POPULAR or name == "uv" else None


def _is_library(name: str) -> bool:
    return name.startswith("lib") and name not in _LIBRARY_PACKAGES


def pinned_package(label: str) -> str | None:
    """The package in `label==1.0`, where a name is its own even if a tool or a module has it too."""
    name = normalise(label)
    is_both = name in (
        "build",
        "cmake",
        "conda",
        "dataclasses",
        "docker",
        "gdal",
        "kubernetes",
        "poetry",
        "typing",
        "uv",
    )
    return name if is_both or stated_package(label) else None
