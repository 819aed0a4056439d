// Hands spans to the OpenTelemetry SDK. Nothing is registered globally, so a program that embeds the bot keeps its own tracing.

import { type Context, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import pTimeout from "p-timeout";
import { messageOf } from "../../util/errors.js";
import type { Logger } from "../../util/logger.js";
import type { Monitor } from "../operations/observations.js";
import { type PlannedSpan, spanOf } from "./spans.js";

export interface Traces {
  monitor: Monitor;
  /** Sends what is left, but does not wait long for the collector. Never rejects. */
  close(): Promise<void>;
}

const FLUSH_MS = 1500;

/** `read` gives a variable by its name after "OTEL_". The SDK reads those that tune it from the process. */
export async function exportTo(
  url: string,
  protocol: "http/protobuf" | "http/json",
  read: (name: string) => string | undefined,
  logger: Logger,
): Promise<Traces> {
  const pairs = (name: string) => parseKeyPairsIntoRecord(read(name));
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const headers = { ...pairs("EXPORTER_OTLP_HEADERS"), ...pairs("EXPORTER_OTLP_TRACES_HEADERS") };
  const exporter = warningOnce(new OTLPTraceExporter({ url, headers }), logger);
  const attributes = pairs("RESOURCE_ATTRIBUTES");
  const service = read("SERVICE_NAME") ?? attributes["service.name"] ?? "thinkthread";

  // The SDK takes ids only from a generator, which it calls as it starts a span.
  let ids = { traceId: "", spanId: "" };
  const provider = new BasicTracerProvider({
    resource: defaultResource().merge(resourceFromAttributes({ ...attributes, "service.name": service })),
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  const tracer = provider.getTracer("thinkthread");

  /** The parent ends later, perhaps in another process. A span that is never ended stands in, to be sampled as it will be. */
  function parentOf({ traceId, parentId }: PlannedSpan): Context {
    if (!parentId) return ROOT_CONTEXT;
    ids = { traceId, spanId: parentId };
    return trace.setSpan(ROOT_CONTEXT, tracer.startSpan("parent", {}, ROOT_CONTEXT));
  }

  function send(planned: PlannedSpan): void {
    const { name, isClient, attributes, error, from, to } = planned;
    const parent = parentOf(planned);
    ids = planned;
    const kind = isClient ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const span = tracer.startSpan(name, { kind, attributes, startTime: new Date(from) }, parent);
    if (error) span.setAttribute("error.type", error).setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(to));
  }

  return {
    monitor(observation) {
      if ("part" in observation) send(spanOf(observation));
    },
    close: () => pTimeout(provider.shutdown(), { milliseconds: FLUSH_MS }).catch(() => {}),
  };
}

/** The SDK drops a batch in silence. This warns once for each outage. */
function warningOnce(exporter: SpanExporter, logger: Logger): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !isFailing)
          logger.warn({}, `Spans are dropped until the collector takes them again: ${messageOf(result.error)}`);
        isFailing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
