# Installs the interpreter and the packages. Every file is checked against its hash, and nothing is resolved.
set -eu
cd /export

if ls certs/*.crt >/dev/null 2>&1; then
    cp certs/*.crt /usr/local/share/ca-certificates/
    update-ca-certificates
fi
export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt

mkdir -p /tmp/conda /tmp/micromamba
cd /tmp/conda
cut -d ' ' -f 3 /export/setup/*.sha256 | sort -u |
    xargs -P 8 -I FILE curl -fsSL --retry 4 --create-dirs -o FILE "${CONDA_CHANNEL%/}/FILE"
sha256sum --check --quiet /export/setup/*.sha256

while read -r _ archive; do
    case $archive in
        *.conda) bsdtar -xOf "$archive" 'pkg-*' | bsdtar -xf - -C /tmp/micromamba ;;
        *) bsdtar -xf "$archive" -C /tmp/micromamba ;;
    esac
done </export/setup/micromamba.sha256

for prefix in python tools; do
    [ -e "/export/setup/$prefix.sha256" ] || continue
    { echo @EXPLICIT; sed 's,.*  ,file:///tmp/conda/,' "/export/setup/$prefix.sha256"; } >/tmp/explicit.txt
    /tmp/micromamba/bin/micromamba create --yes --quiet --offline --no-rc --no-pyc --root-prefix /tmp/mamba \
        --prefix "/opt/$prefix" --file /tmp/explicit.txt
done

cd /export
/opt/python/bin/python -m venv --without-pip /opt/venv
if grep '^[a-z0-9]' requirements.txt >/tmp/public.txt; then
    /opt/tools/bin/uv pip install --python /opt/venv/bin/python --no-config --no-cache --no-deps --no-build \
        --require-hashes ${INDEX_URL:+--default-index "$INDEX_URL"} --requirements /tmp/public.txt
fi
if [ -d wheels ]; then
    /opt/tools/bin/python setup/unpack.py
fi
