"""Which modules belong to the standard library, and which package provides each of the others."""

import sys

# What some Python from 3.6 to 3.15 has and the running one may lack.
_OTHER_PYTHONS = """
    __main__ _bootlocale _colorize _dummy_thread _interpchannels _interpqueues _interpreters _pyrepl _sha256
    _sha512 _testbuffer _testcapi _testinternalcapi _testlimitedcapi _xxinterpchannels _xxsubinterpreters
    _zstd __pypy__ aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt
    distutils dummy_threading formatter fpectl imghdr imp lib2to3 macpath macurl2path mailcap msilib nis
    nntplib ossaudiodev parser pipes profiling smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau
    symbol telnetlib test uu xdrlib
"""
STDLIB = frozenset(sys.stdlib_module_names) | frozenset(_OTHER_PYTHONS.split())

_PROVIDERS = """
    _cffi_backend:cffi _pytest:pytest absl:absl-py adodbapi:pywin32 airflow:apache-airflow
    allauth:django-allauth apiclient:google-api-python-client argon2:argon2-cffi attr:attrs
    Bio:biopython box:python-box bs4:beautifulsoup4 bson:pymongo cairo:pycairo cassandra:cassandra-driver
    clr:pythonnet community:python-louvain corsheaders:django-cors-headers cpuinfo:py-cpuinfo
    Crypto:pycryptodome Cryptodome:pycryptodomex cv2:opencv-python dateutil:python-dateutil
    dbus:dbus-python decouple:python-decouple discord:discord-py django_filters:django-filter dns:dnspython
    docx:python-docx dotenv:python-dotenv ee:earthengine-api engineio:python-engineio environ:django-environ
    erfa:pyerfa factory:factory-boy faiss:faiss-cpu ffmpeg:ffmpeg-python fitz:pymupdf functorch:torch
    gi:pygobject git:gitpython github:pygithub gitlab:python-gitlab googleapiclient:google-api-python-client
    graphql:graphql-core gridfs:pymongo grpc:grpcio grpc_status:grpcio-status grpc_tools:grpcio-tools
    haiku:dm-haiku hydra:hydra-core imblearn:imbalanced-learn iris:scitools-iris jose:python-jose
    jwt:pyjwt kafka:kafka-python ldap:python-ldap llama_cpp:llama-cpp-python magic:python-magic
    markdown_it:markdown-it-py memcache:python-memcached mpl_toolkits:matplotlib multipart:python-multipart
    mypyc:mypy MySQLdb:mysqlclient nacl:pynacl Nio:pynio odf:odfpy OpenGL:pyopengl OpenSSL:pyopenssl
    opentelemetry:opentelemetry-api osgeo:gdal paho:paho-mqtt past:future pdfminer:pdfminer-six PIL:pillow
    pkg_resources:setuptools pptx:python-pptx psycopg2:psycopg2-binary pylab:matplotlib pythoncom:pywin32
    pythonjsonlogger:python-json-logger pywintypes:pywin32 pywt:pywavelets pyximport:cython
    rest_framework:djangorestframework rest_framework_simplejwt:djangorestframework-simplejwt rpds:rpds-py
    ruamel:ruamel-yaml serial:pyserial shapefile:pyshp skbio:scikit-bio skimage:scikit-image
    sklearn:scikit-learn skopt:scikit-optimize slugify:python-slugify snappy:python-snappy
    socketio:python-socketio socks:pysocks speech_recognition:speechrecognition storages:django-storages
    strawberry:strawberry-graphql talib:ta-lib telegram:python-telegram-bot tlz:toolz tree:dm-tree
    umap:umap-learn usb:pyusb vcr:vcrpy websocket:websocket-client whisper:openai-whisper win32api:pywin32
    win32com:pywin32 win32con:pywin32 wx:wxpython xdist:pytest-xdist Xlib:python-xlib yaml:pyyaml z3:z3-solver
    zmq:pyzmq
    google.api:googleapis-common-protos google.generativeai:google-generativeai
    google.longrunning:googleapis-common-protos google.oauth2:google-auth google.protobuf:protobuf
    google.rpc:googleapis-common-protos google.type:googleapis-common-protos
    google.cloud.exceptions:google-cloud-core llama_index.core:llama-index-core
    mysql.connector:mysql-connector-python opentelemetry.sdk:opentelemetry-sdk
    snowflake.connector:snowflake-connector-python snowflake.snowpark:snowflake-snowpark-python
"""
_PACKAGES = dict(pair.split(":") for pair in _PROVIDERS.split())

# Many packages share each of these, and are named after the part that they put in it.
_NAMESPACES = frozenset(
    """azure azure.ai azure.data azure.keyvault azure.mgmt azure.monitor azure.storage backports flufl google
    google.cloud jaraco lazr repoze sphinxcontrib zc zope""".split()  # noqa: SIM905
)


def normalise(name: str) -> str:
    """A package's name as PEP 503 spells it. Importing packaging.utils for this costs 10 ms."""
    return "-".join(filter(None, name.lower().replace("_", "-").replace(".", "-").split("-")))


def distributed_module(module: str) -> str:
    """The part of a dotted name that one package provides: `numpy`, or `google.protobuf`."""
    parts = module.split(".")
    prefixes = [".".join(parts[:size]) for size in range(1, min(len(parts), 3) + 1)]
    listed = next((prefix for prefix in reversed(prefixes) if prefix in _PACKAGES), None)
    return listed or next((prefix for prefix in prefixes if prefix not in _NAMESPACES), prefixes[-1])


def package_for(module: str) -> str:
    """The likeliest PyPI name for a module, which may be dotted."""
    provided = distributed_module(module)
    return _PACKAGES.get(provided) or normalise(provided.removesuffix("_v1"))
