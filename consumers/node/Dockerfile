ARG RUNTIME_IMAGE=docker.io/library/node:22-bookworm-slim

FROM ${RUNTIME_IMAGE} AS build
WORKDIR /out
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY src src
RUN npm run build && npm prune --omit=dev

FROM ${RUNTIME_IMAGE}
WORKDIR /app
COPY --from=build /out .
USER 65532:65532
ENTRYPOINT ["node", "dist/consumer.js"]
CMD ["fixed"]
