# From the repository's root: docker build -f docker/compactor/Dockerfile -t serac-compactor .
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages docker/compactor/pom.xml docker/compactor/requirements.txt ./
RUN ./install-packages compactor && python3 -m venv /opt/spark && \
    /opt/spark/bin/pip install --no-cache-dir --quiet --requirement requirements.txt && \
    mvn --batch-mode --quiet -DoutputDirectory="$(echo /opt/spark/lib/python3*/site-packages/pyspark/jars)" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies

FROM ${BASE}
LABEL org.opencontainers.image.title="Serac compactor" \
      org.opencontainers.image.description="Runs Serac's compaction jobs on Spark"
# Debian keeps only the latest version of a package, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends default-jre-headless procps python3 && \
    rm -r /var/lib/apt/lists/* && useradd --uid 65532 --home-dir /tmp compactor
COPY --from=build /opt/spark /opt/spark
COPY docker/compactor/*.py /opt/compactor/
# Hadoop wants a name for the user, whom a platform may choose.
ENV PATH=/opt/spark/bin:$PATH HOME=/tmp HADOOP_USER_NAME=compactor SPARK_USER=compactor
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["python3", "/opt/compactor/compactor.py"]
