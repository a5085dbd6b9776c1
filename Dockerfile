FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY bot bot
COPY personas personas
COPY storage storage
RUN python -m venv /opt/greenroom \
    && /opt/greenroom/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM python:3.13-slim
COPY --from=build /opt/greenroom /opt/greenroom
RUN useradd --uid 10001 --create-home --home-dir /data greenroom
USER 10001
WORKDIR /data
# The default database and the embedded model both go under HOME, and so on the volume.
ENV PATH=/opt/greenroom/bin:$PATH HOME=/data
VOLUME /data
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8080/health', timeout=5)"]
# Not an ENV, which a blank line in a copy of .env.example would override.
ENTRYPOINT ["env", "GREENROOM_HEALTH_PORT=8080", "greenroom"]
CMD ["run"]
