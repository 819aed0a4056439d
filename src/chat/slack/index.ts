import type { RequestListener } from "node:http";
import type { Adapter } from "../adapter.js";
import { SlackApi, type SlackOptions } from "./api.js";
import { createExcerpts } from "./excerpts.js";
import { fileOrigins } from "./files.js";
import { GoneThreads, keptInThread } from "./gone-threads.js";
import { createHistory, download } from "./history.js";
import { Translator } from "./messages.js";
import { createOutgoing, rates } from "./outgoing.js";
import { People } from "./people.js";
import { layout } from "./render.js";
import type { Transport } from "./socket.js";

/** `handleHttp` is there in signed HTTP mode, for the caller to mount at /slack/events. The adapter opens no port. */
export function createSlackAdapter(
  options: SlackOptions,
): Required<Omit<Adapter, "mayReadHistory">> & { handleHttp?: RequestListener } {
  const api = new SlackApi(options);
  const people = new People(api);
  const translator = new Translator(api, people, fileOrigins(options.apiUrl));
  const gone = new GoneThreads();
  const history = createHistory(api, translator, gone);
  const outgoing = keptInThread(createOutgoing(api, options.logger), history, gone);
  let transport: Transport | undefined;

  const handleHttp: RequestListener = (request, response) => {
    if (transport?.handleHttp) transport.handleHttp(request, response);
    else response.writeHead(503).end();
  };

  return {
    platform: "slack",
    async listen(inbox) {
      const { listen } = await import("./listen.js");
      transport = await listen(inbox, { options, api, people, translator, outgoing, gone });
    },
    async close() {
      const closing = transport;
      transport = undefined;
      api.onDeadToken = undefined;
      await closing?.stop?.();
    },
    isListening: () => transport?.isUp ?? false,
    ...(options.signingSecret && !options.appToken && { handleHttp }),

    layout,
    rates,
    ...history,
    ...outgoing,
    ...createExcerpts(api, translator),
    channelInfo: (channel) => people.channelInfo.get(api.idOf(channel)),
    // Slack drops the status after an hour.
    activityTiming: () => ({ delayMs: 0, renewMs: 50 * 60_000 }),
    threadUnder: (channel, thread) => ({ channel, thread }),
    download: (attachment, maxBytes) => download(options, attachment, maxBytes),
    groupsOf: (_channel, person) => people.groupsOf(person),
    lastGroupsOf: (person) => people.lastGroupsOf(person),
    mayBeGroup: (_channel, id) => id.startsWith("S"),
    timezoneOf: (_channel, person) => people.timezoneOf(person),
  };
}
