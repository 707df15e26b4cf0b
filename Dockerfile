FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/agelens && /opt/agelens/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/agelens /opt/agelens
RUN useradd --uid 10001 --create-home agelens \
    && install -d -o agelens -g agelens -m 700 /data /cache
USER 10001
WORKDIR /data
ENV PATH=/opt/agelens/bin:$PATH AGELENS_DATA_DIR=/data AGELENS_CACHE_DIR=/cache PYTHONUNBUFFERED=1
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["agelens", "serve", "--host", "0.0.0.0"]
