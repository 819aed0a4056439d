// Passes Slack's messages, commands and clicks to the inbox. Only this file and socket.ts load Bolt, and they are
// imported on `listen`, so a process that never listens does not load it.

import { App, type BlockButtonAction, HTTPReceiver, type ReceiverEvent } from "@slack/bolt";
import { messageOf, UserError } from "../../util/errors.js";
import type { Inbox, Sender } from "../adapter.js";
import { clientOptions, type Self, type SlackApi, type SlackOptions } from "./api.js";
import { checkScopes } from "./check.js";
import { addScope, assertTokenKind, connectionError, NO_TRANSPORT, tokenError } from "./errors.js";
import type { GoneThreads } from "./gone-threads.js";
import { routeMessages } from "./message-events.js";
import type { Translator } from "./messages.js";
import type { Outgoing } from "./outgoing.js";
import type { People } from "./people.js";
import { modal } from "./render.js";
import { type Origin, SlackResponder } from "./respond.js";
import { SocketTransport, type Transport } from "./socket.js";

/** Bolt acknowledges an event before its listeners run. This waits for them, so Slack resends what was not stored. */
class AckLastApp extends App {
  override async processEvent(event: ReceiverEvent) {
    if (event.body.type !== "event_callback") return super.processEvent(event);
    await super.processEvent({ ...event, ack: async () => {} });
    await event.ack();
  }
}

async function transportFor(options: SlackOptions, inbox: Inbox): Promise<Transport> {
  const { appToken, signingSecret } = options;
  if (appToken) {
    assertTokenKind("SLACK_APP_TOKEN", appToken);
    return new SocketTransport(appToken, options, await options.network.dispatcher(), inbox);
  }
  if (!signingSecret) throw new UserError(NO_TRANSPORT);
  const receiver = new HTTPReceiver({ signingSecret, logger: clientOptions(options).logger });
  return {
    receiver,
    isUp: true,
    handleHttp(request, response) {
      try {
        receiver.requestListener(request, response);
      } catch {
        // Bolt throws on anything but a POST to /slack/events.
        response.writeHead(404).end();
      }
    },
  };
}

async function identify({ api, options }: ListenDeps): Promise<Self> {
  const self = await api.self().catch((error) => Promise.reject(connectionError("SLACK_BOT_TOKEN", error)));
  if (!self.hasScope("users:read")) {
    throw new UserError(`SLACK_BOT_TOKEN cannot tell members from guests. ${addScope("users:read")}`);
  }
  const { ok, detail } = checkScopes(self);
  if (!ok) options.logger.warn({ platform: "slack" }, detail);
  return self;
}

export async function listen(inbox: Inbox, services: ListenDeps): Promise<Transport> {
  const { options, api } = services;
  assertTokenKind("SLACK_BOT_TOKEN", options.botToken);
  const transport = await transportFor(options, inbox);
  const self = await identify(services);
  const client = clientOptions(options);
  const app = new AckLastApp({
    receiver: transport.receiver,
    authorize: async () => ({ botToken: options.botToken, botUserId: self.userId, botId: self.botId }),
    clientOptions: client,
    logger: client.logger,
    convoStore: false,
    ignoreSelf: false,
  });
  // The receiver logs the error, and withholds the acknowledgement.
  app.error((error) => Promise.reject(error));

  routeMessages(app, inbox, self, services);
  routeInteractions(app, inbox, self, services);
  app.event("message", async ({ event }) => {
    if (/^(channel|group)_(name|topic|purpose)$/.test(event.subtype ?? ""))
      services.people.channelInfo.forget(event.channel);
  });
  app.event("channel_id_changed", async ({ event }) =>
    inbox.channelIdChanged?.(api.channelOf(self, event.old_channel_id), event.new_channel_id),
  );
  app.event("app_uninstalled", async ({ event }) => inbox.fatal(tokenError("SLACK_BOT_TOKEN", event.type)));
  app.event("tokens_revoked", async ({ event }) => {
    if (event.tokens.bot?.includes(self.userId)) inbox.fatal(tokenError("SLACK_BOT_TOKEN", event.type));
  });

  await transport.start?.();
  api.onDeadToken = (error) => inbox.fatal(error);
  return transport;
}

interface ListenDeps {
  options: SlackOptions;
  api: SlackApi;
  people: People;
  translator: Translator;
  outgoing: Outgoing;
  gone: GoneThreads;
}

/** Handles slash commands, buttons, forms and Slack's own Stop button. Each is acknowledged before it is answered. */
function routeInteractions(app: App, inbox: Inbox, self: Self, deps: ListenDeps) {
  const { api, people, translator, outgoing, options } = deps;
  const responder = new SlackResponder(api, outgoing, options.network);
  const placeOf = (channel: string, thread?: string) => ({
    channel: api.channelOf(self, channel),
    ...(thread && { thread }),
  });

  /** Never rejects. A failure is shown to the person, and logged. */
  async function answer(origin: Origin, trigger: string, ask: (author: Sender) => ReturnType<Inbox["click"]>) {
    try {
      const result = await ask(await people.sender(origin.user));
      if (!result) return;
      if (!("form" in result)) return await responder.respond(origin, result);
      const view = modal(result.form, JSON.stringify(origin));
      await api.call(({ views }) => views.open({ trigger_id: trigger, view }));
    } catch (error) {
      options.logger.warn({ platform: "slack", error: messageOf(error) }, "Could not answer a command or a click");
      const text = `That did not go through. ${messageOf(error)}`;
      await responder
        .respond(origin, { parts: [{ type: "text", text }], isPrivate: true })
        .catch((cause) => options.logger.warn({ platform: "slack", error: messageOf(cause) }, "Could not say so"));
    }
  }

  // Any command name is accepted, since a workspace may have had to rename /think.
  app.command(/./, async ({ command, ack }) => {
    await ack();
    const { trigger_id: id, user_id: user, response_url: responseUrl } = command;
    const place = placeOf(command.channel_id);
    const line = command.command === "/tools" ? `tools ${command.text}` : command.text;
    await answer({ place, user, responseUrl }, id, async (author) =>
      inbox.command({ id, place, author, ...(await translator.toPlainText(line)) }),
    );
  });

  app.action<BlockButtonAction>({ type: "block_actions" }, async ({ body, action, ack }) => {
    await ack();
    const { trigger_id: id, container, response_url: responseUrl } = body;
    const place = placeOf(body.channel?.id ?? container.channel_id, action.value ?? container.thread_ts);
    await answer({ place, user: body.user.id, responseUrl }, id, (author) =>
      inbox.click({ id, place, author, button: action.action_id }),
    );
  });

  app.view({ type: "view_submission" }, async ({ body, view, ack }) => {
    await ack();
    const origin: Origin = { ...JSON.parse(view.private_metadata), user: body.user.id };
    const typed = Object.entries(view.state.values).map(([name, inputs]) => [name, inputs.value?.value ?? ""]);
    const click = { id: view.id, place: origin.place, button: view.callback_id, values: Object.fromEntries(typed) };
    await answer(origin, "trigger_id" in body ? String(body.trigger_id) : "", (author) =>
      inbox.click({ ...click, author }),
    );
  });

  app.event("agent_session_stopped", async ({ event }) => {
    const place = placeOf(event.channel, event.thread_ts);
    // Not awaited, since an event is acknowledged when its listener returns.
    void answer({ place, user: event.user }, "", async (author) => {
      const response = await inbox.command({ id: event.event_ts, place, author, text: "stop" });
      // With no run to end, nothing else would clear the status.
      if (response) {
        await outgoing.showActivity(place, "idle").catch((error) => {
          options.logger.warn({ platform: "slack", error: messageOf(error) }, "Could not clear the agent status");
        });
      }
      return response;
    });
  });
}
