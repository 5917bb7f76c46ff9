FROM node:22-slim
WORKDIR /app
COPY package.json ./
RUN npm install --omit=dev
COPY src src
USER node
CMD ["node", "src/worker.js"]
