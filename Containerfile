# For grading on a system that cannot confine students' code itself, such as macOS or Windows:
#
#   docker build --file Containerfile --tag gabarito .
#   docker run --rm --network none --user "$(id -u):$(id -g)" --volume "$PWD:/course" gabarito grade hw
FROM python:3.12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

# Libraries that the course declares besides the default ones, as in --build-arg LIBRARIES="seaborn xgboost".
ARG LIBRARIES=""
COPY . /build
RUN pip install --no-cache-dir "/build[pdf,scan]" $LIBRARIES && rm -r /build

# Whatever user it runs as needs a home for caches.
ENV HOME=/tmp
WORKDIR /course
ENTRYPOINT ["gabarito"]
CMD ["--help"]
