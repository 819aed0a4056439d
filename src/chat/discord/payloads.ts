// Messages and modals in Discord's own shapes.
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIModalInteractionResponseCallbackData,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RawFile,
  TextInputStyle,
} from "discord.js";
import type { Button, OutgoingFile } from "../../domain/content.js";
import { clip, oneLine } from "../../util/text.js";
import type { Form } from "../adapter.js";

const BUTTONS_IN_ROW = 5;
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger, plain: ButtonStyle.Secondary } as const;

/**
 * Every post and edit uses this, because an edit does not inherit the settings that turn off pings and link previews.
 */
export function messageBody(text: string, buttons: Button[] = [], isPrivate = false) {
  return {
    content: text,
    components: rowsOf(buttons),
    allowed_mentions: { parse: [] },
    flags: MessageFlags.SuppressEmbeds | (isPrivate ? MessageFlags.Ephemeral : 0),
  };
}

export const rawFile = ({ name, data }: OutgoingFile): RawFile => ({ name, data });

function rowsOf(buttons: Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return Array.from({ length: Math.ceil(buttons.length / BUTTONS_IN_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * BUTTONS_IN_ROW, (row + 1) * BUTTONS_IN_ROW).map(({ id, label, style }) => ({
      type: ComponentType.Button,
      custom_id: id,
      label: oneLine(label, 80),
      style: STYLES[style ?? "plain"],
    })),
  }));
}

export function modalOf({ id, title, fields }: Form): APIModalInteractionResponseCallbackData {
  return {
    custom_id: id,
    title: oneLine(title, 45) || "Question",
    components: fields.map(({ name, label, hint, initial, required = false }) => ({
      type: ComponentType.Label,
      label: oneLine(label || name, 45),
      description: hint ? oneLine(hint, 100) : undefined,
      component: {
        type: ComponentType.TextInput,
        custom_id: name,
        style: TextInputStyle.Paragraph,
        required,
        value: initial ? clip(initial, 4000) : undefined,
      },
    })),
  };
}
