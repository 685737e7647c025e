# A layer for --apt packages, and for the compilers that source builds need.
ARG BASE
FROM ${BASE}
ARG PACKAGES
RUN apt-get update --error-on=any \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/*
RUN rm -r /.etc && cp -a /etc /.etc && rm -f /.etc/hosts /.etc/hostname /.etc/resolv.conf
