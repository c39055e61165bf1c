FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 \
    ROLLBOOK_HOME=/var/lib/rollbook \
    ROLLBOOK_CACHE=/var/cache/rollbook

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --uid 1000 --create-home rollbook \
    && install -d -o rollbook -g rollbook -m 700 "$ROLLBOOK_HOME" \
    && install -d -o rollbook -g rollbook "$ROLLBOOK_CACHE"
USER rollbook
WORKDIR /home/rollbook

# A throwaway home keeps the secrets that loading the settings makes out of the image.
RUN ROLLBOOK_HOME=/tmp/build rollbook download && rm -rf /tmp/build

VOLUME /var/lib/rollbook
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=10)"]
ENTRYPOINT ["rollbook"]
CMD ["serve", "--host", "0.0.0.0"]
