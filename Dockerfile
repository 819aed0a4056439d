FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY src src
COPY tools tools
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
# The brackets make that file optional.
COPY mcp_config.json thinkthread.yam[l] .env.example /app/
# The working folder is where tools/, mcp_config.json, thinkthread.yaml and data/ are looked for.
RUN mkdir -p /bot/data && chown -R node:node /bot
WORKDIR /bot
USER node
VOLUME /bot/data
ENV THINKTHREAD_PORT=3000
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.THINKTHREAD_PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["node", "/app/dist/src/cli/main.js"]
CMD ["start"]
