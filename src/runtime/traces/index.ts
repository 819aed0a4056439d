// Sends each run to an OpenTelemetry collector as a trace. This file imports no SDK: that is loaded only if one is named.

import type { Config } from "../../config/index.js";
import type { Logger } from "../../util/logger.js";
import type { Traces } from "./exporter.js";

/** A platform often sets these variables for all of its programs, so one that does not suit is only a warning. */
export async function openTraces({ env, otlpEndpoint }: Config, logger: Logger): Promise<Traces | undefined> {
  const read = (name: string) => env[`OTEL_${name}`]?.trim() || undefined;
  const own = read("EXPORTER_OTLP_TRACES_ENDPOINT");
  const url = own ?? (otlpEndpoint && `${otlpEndpoint.replace(/\/$/, "")}/v1/traces`);
  const isOff = read("SDK_DISABLED")?.toLowerCase() === "true" || read("TRACES_EXPORTER")?.toLowerCase() === "none";
  if (!url || isOff) return undefined;

  const protocol = read("EXPORTER_OTLP_TRACES_PROTOCOL") ?? read("EXPORTER_OTLP_PROTOCOL") ?? "http/protobuf";
  const refuse = (fix: string) => void logger.warn({}, `No traces are sent. ${fix}`);
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    return refuse(`OTEL_EXPORTER_OTLP_${own ? "TRACES_" : ""}ENDPOINT must be a URL such as http://localhost:4318.`);
  if (protocol !== "http/protobuf" && protocol !== "http/json")
    return refuse("Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json, and use the collector's HTTP port.");

  const { exportTo } = await import("./exporter.js");
  return exportTo(url, protocol, read, logger);
}
