ARG BASE=python:3.11-slim-bookworm
ARG EMBEDDER=ibm-granite/granite-embedding-97m-multilingual-r2

FROM $BASE AS build
ARG EMBEDDER
WORKDIR /source
RUN python -m venv /opt/rollbook
COPY . .
RUN /opt/rollbook/bin/pip install --no-cache-dir --constraint constraints.txt .
# The home stays in this stage, and with it the secrets that loading the settings makes.
# Tenants from before the multilingual default keep the English model until they switch.
RUN for model in Xenova/all-MiniLM-L6-v2 $EMBEDDER; do \
        ROLLBOOK_HOME=/tmp/home ROLLBOOK_CACHE=/var/cache/rollbook ROLLBOOK_EMBEDDER=$model \
        /opt/rollbook/bin/rollbook download || exit; \
    done

FROM $BASE
ARG EMBEDDER
ENV PATH=/opt/rollbook/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ROLLBOOK_HOME=/var/lib/rollbook \
    ROLLBOOK_CACHE=/var/cache/rollbook \
    ROLLBOOK_EMBEDDER=$EMBEDDER \
    ROLLBOOK_LOG_LEVEL=INFO
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        tesseract-ocr tesseract-ocr-vie tesseract-ocr-chi-sim tesseract-ocr-chi-tra \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --user-group --create-home rollbook \
    && install -d -o rollbook -g rollbook -m 700 /var/lib/rollbook
COPY --from=build /opt/rollbook /opt/rollbook
COPY --from=build --chown=1000:1000 /var/cache/rollbook /var/cache/rollbook
# By number, so that an orchestrator can see that it is not root.
USER 1000:1000
WORKDIR /home/rollbook

VOLUME /var/lib/rollbook
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["rollbook"]
CMD ["serve", "--host", "0.0.0.0"]
