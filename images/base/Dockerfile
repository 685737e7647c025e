# What every Docker cell runs on. Interpreters and packages come from the store, which is mounted.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
# The slim image lacks these, although wheels and scripts take them for granted on any desktop.
RUN apt-get update --error-on=any \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates libexpat1 libgomp1 libstdc++6 netbase tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --non-unique --home-dir /home/repro --shell /bin/bash repro \
    && mkdir -p /opt/reprorun /work /home/repro
# A cell's /etc is made of links to this copy. The three files are the build's own, and tell of its host.
RUN cp -a /etc /.etc && rm -f /.etc/hosts /.etc/hostname /.etc/resolv.conf
