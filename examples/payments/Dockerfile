ARG RUNTIME_IMAGE=docker.io/library/node:22-bookworm-slim

FROM ${RUNTIME_IMAGE} AS build
WORKDIR /out
COPY package.json ./
RUN npm install --omit=dev --ignore-scripts
COPY src src

FROM ${RUNTIME_IMAGE}
WORKDIR /app
COPY --from=build /out .
USER 65532:65532
CMD ["node", "src/worker.js"]
