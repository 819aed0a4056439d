// A checkout service whose release v2 has a fault: its database pool is too small. It makes its own traffic.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const POOL_SIZES = { v1: 50, v2: 2 };
const ORDER_EVERY_MS = 50;
const QUERY_MS = 400;

let release = { version: "v1", at: Date.now() };
let inUse = 0;
const orders = { ok: 0, failed: 0 };

async function takeOrder() {
  if (inUse >= POOL_SIZES[release.version]) {
    orders.failed++;
    return;
  }
  inUse++;
  await sleep(QUERY_MS);
  inUse--;
  orders.ok++;
}

const metrics = () => `# TYPE checkout_orders_total counter
checkout_orders_total{outcome="ok"} ${orders.ok}
checkout_orders_total{outcome="failed"} ${orders.failed}
# TYPE checkout_pool_size gauge
checkout_pool_size ${POOL_SIZES[release.version]}
# TYPE checkout_pool_in_use gauge
checkout_pool_in_use ${inUse}
# TYPE checkout_deployed_at_seconds gauge
checkout_deployed_at_seconds{version="${release.version}"} ${Math.floor(release.at / 1000)}
`;

function answer({ method, url }) {
  if (method === "GET" && url === "/metrics") return [200, metrics()];
  const [, version = ""] = url.match(/^\/deploy\/(.+)$/) ?? [];
  if (method !== "POST" || !Object.hasOwn(POOL_SIZES, version))
    return [404, `There is no such release. There are ${Object.keys(POOL_SIZES).join(" and ")}.\n`];
  const before = release.version;
  release = { version, at: Date.now() };
  return [200, `Deployed ${version} in place of ${before}.\n`];
}

setInterval(takeOrder, ORDER_EVERY_MS);
createServer((request, response) => {
  const [status, text] = answer(request);
  response.writeHead(status, { "content-type": "text/plain; version=0.0.4" }).end(text);
}).listen(8000, "127.0.0.1", () => console.log("checkout is running v1."));
