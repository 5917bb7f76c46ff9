ARG RUNTIME_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${RUNTIME_IMAGE} AS build
COPY requirements.txt .
RUN pip install --no-cache-dir --no-compile --target /out --requirement requirements.txt

FROM ${RUNTIME_IMAGE}
WORKDIR /app
COPY --from=build /out .
COPY app.py .
# The user cannot write here, so without this every start would compile the libraries again.
RUN python -m compileall -q .
USER 65532:65532
ENTRYPOINT ["python", "-m", "app"]
CMD ["fixed"]
