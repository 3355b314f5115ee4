ARG BASE=python:3.12-slim
# hadolint ignore=DL3006
FROM ${BASE}

ENV PATH=/opt/crcdash/bin:$PATH \
    CRCDASH_HOME=/data \
    NUMBA_CACHE_DIR=/tmp/compiled \
    PYTHONUNBUFFERED=1

WORKDIR /src
COPY requirements.txt ./
RUN python3 -m venv /opt/crcdash && pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY assets assets
COPY crcdash crcdash
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 10001 --create-home crcdash \
    && install -d -o crcdash -g crcdash /data /tls

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8050/healthz', timeout=4)"]
CMD ["crcdash", "serve", "--host", "0.0.0.0", "--port", "8050"]
