// Slash commands, buttons and modals, and the routes that answer them.
import {
  type APIMessage,
  InteractionResponseType as Callback,
  ComponentType,
  InteractionType,
  MessageFlags,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
} from "discord.js";
import type { FakeChat, FakeFile, Someone } from "../chat.js";
import { objectsIn } from "../http.js";
import { type Route, route, type Show } from "./routes.js";
import { demand, demandLengths, type MessageBody, Refusal } from "./rules.js";
import { BOT, botUser, guildOf, memberOf, type Room, userOf, users, type World } from "./world.js";

interface Pending {
  room: Room;
  user: Someone;
  at: number;
  message?: APIMessage;
  isAnswered?: boolean;
  /** Set between a deferral and the message that fills it, which takes the deferral's audience. */
  deferredFlags?: number;
  onChoices?: (choices: string[]) => void;
}

type CallbackData = MessageBody & { custom_id?: string; choices?: { value: string }[] };

export class Interactions {
  readonly asides: FakeChat["asides"] = [];
  /** The messages that answered interactions, oldest first. */
  readonly responses: APIMessage[] = [];
  readonly forms = new Map<Someone, (...values: string[]) => void>();
  readonly #pending = new Map<string, Pending>();
  #commands: RESTPostAPIChatInputApplicationCommandsJSONBody[] = [];

  constructor(
    private readonly world: World,
    private readonly dispatch: (event: string, data: object) => void,
    private readonly show: Show,
  ) {}

  /** With `onChoices`, the line is still being typed. */
  slash(room: Room, user: Someone, line: string, extra: { file?: FakeFile; onChoices?: Pending["onChoices"] } = {}) {
    const [, name, value = ""] = /^\/(\S+) ?(.*)$/s.exec(line) ?? [];
    const [text, file] = this.#commands.find((command) => command.name === name)?.options ?? [];
    if (!text) throw new Error(`/${name} is not registered with the fake Discord`);
    const attachment = extra.file && this.world.attach(extra.file);
    const focused = Boolean(extra.onChoices);
    const options = [
      ...(value || focused ? [{ name: text.name, type: text.type, value, focused }] : []),
      ...(attachment && file ? [{ name: file.name, type: file.type, value: attachment.id }] : []),
    ];
    const resolved = {
      users: Object.fromEntries(users.filter(({ id }) => value.includes(id)).map((each) => [each.id, each])),
      attachments: attachment ? { [attachment.id]: attachment } : {},
    };
    const type = focused ? InteractionType.ApplicationCommandAutocomplete : InteractionType.ApplicationCommand;
    this.#start({ room, user, onChoices: extra.onChoices }, type, { id: BOT, type: 1, name, options, resolved });
  }

  click(room: Room, user: Someone, message: APIMessage, custom_id: unknown): void {
    const data = { custom_id, component_type: ComponentType.Button };
    this.#start({ room, user, message }, InteractionType.MessageComponent, data);
  }

  routes(): Route[] {
    return [
      route<RESTPostAPIChatInputApplicationCommandsJSONBody[]>("PUT /applications/:id/commands", ({ body }) => {
        demandLengths(body, { name: 32, description: 100 });
        this.#commands = body;
        return body;
      }),
      route<{ type: Callback; data?: CallbackData }>("POST /interactions/:id/:id/callback", ({ params, body, files }) =>
        this.#callback(this.#find(params[1]), body.type, body.data ?? {}, files),
      ),
      route<MessageBody>("(?:POST|PATCH) /webhooks/:id/:id(?:/messages/@original)?", ({ params, body, files }) => {
        const pending = this.#find(params[1]);
        if (!pending.isAnswered) throw new Refusal(404, 10015, "Unknown Webhook");
        return this.#respond(pending, body, files);
      }),
    ];
  }

  #start(origin: Omit<Pending, "at">, type: InteractionType, data: object): void {
    const { room, message } = origin;
    const id = this.world.nextId();
    const user = userOf(origin.user);
    const guild_id = room.guild_id && guildOf(user);
    this.#pending.set(`token-${id}`, { ...origin, at: performance.now() });
    this.dispatch("INTERACTION_CREATE", {
      ...{ id, type, data, message, token: `token-${id}`, application_id: BOT, version: 1, locale: "en-US" },
      ...{
        channel: room,
        channel_id: room.id,
        app_permissions: "0",
        entitlements: [],
        authorizing_integration_owners: {},
      },
      ...(guild_id ? { guild_id, member: { ...memberOf(user), permissions: "0" } } : { user }),
    });
  }

  #find(token = ""): Pending {
    const pending = this.#pending.get(token);
    if (!pending) throw new Refusal(404, 10062, "Unknown interaction");
    return pending;
  }

  #callback(pending: Pending, type: Callback, data: CallbackData, files: FakeFile[]): void {
    if (pending.isAnswered) throw new Refusal(400, 40060, "Interaction has already been acknowledged");
    if (performance.now() - pending.at > 3000) throw new Refusal(404, 10062, "Unknown interaction: answered after 3 s");
    pending.isAnswered = true;
    if (type === Callback.ChannelMessageWithSource) this.#respond(pending, data, files);
    else if (type === Callback.DeferredChannelMessageWithSource) pending.deferredFlags = data.flags ?? 0;
    else if (type === Callback.Modal) this.#openForm(pending, data);
    else if (type === Callback.DeferredMessageUpdate) demand(pending.message, "there is no message to update");
    else {
      demand(pending.onChoices && data.choices && data.choices.length <= 25, "expected at most 25 choices");
      demandLengths(data.choices, { name: 100, value: 100 });
      pending.onChoices?.(data.choices?.map(({ value }) => value) ?? []);
    }
  }

  #respond(pending: Pending, body: MessageBody, files: FakeFile[]): APIMessage {
    this.show(body, files);
    const { content = "", components, flags = 0 } = body;
    const isPrivate = Boolean((pending.deferredFlags ?? flags) & MessageFlags.Ephemeral);
    const fields = { content, components, webhook_id: botUser.id };
    const message = this.world[isPrivate ? "compose" : "add"](pending.room, botUser, fields);
    pending.deferredFlags = undefined;
    this.asides.push({ text: content, isPrivate, files });
    this.responses.push(message);
    return message;
  }

  #openForm({ room, user, message }: Pending, modal: CallbackData): void {
    const inputs = objectsIn(modal.components).filter(({ type }) => type === ComponentType.TextInput);
    demand(inputs.length >= 1 && inputs.length <= 5, "a modal holds 1 to 5 fields");
    demandLengths(modal, { custom_id: 100, title: 45, label: 45, description: 100, value: 4000 });
    this.forms.set(user, (...values) => {
      const components = inputs.map(({ type, custom_id }, index) => ({
        type: ComponentType.Label,
        component: { type, custom_id, value: values[index] ?? "" },
      }));
      this.#start({ room, user, message }, InteractionType.ModalSubmit, { custom_id: modal.custom_id, components });
    });
  }
}
